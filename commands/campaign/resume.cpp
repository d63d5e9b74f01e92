#include "commands/campaign/resume.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "judge/examiner.hpp"

namespace cubicheck::campaign {
namespace {

[[noreturn]] void refuse_resume(const Folder& folder, const std::string& reason) {
  throw InputError{fmt::format("{}: this campaign {}. Resume it as it was, or name a new folder",
                               folder.root().string(), reason)};
}

Ledger ledger_for(const Folder& folder, const Ledger& fresh, const Options& options) {
  if (!folder.has_ledger()) {
    return fresh;
  }
  Ledger ledger = folder.ledger();
  if (const std::string reason = disagreement(ledger, fresh); !reason.empty()) {
    refuse_resume(folder, reason);
  }
  for (const ShardRecord& record : ledger.records) {
    if (!ledger.is_merged && record.shard != options.shard) {
      refuse_resume(folder,
                    fmt::format("is shard {}, not {}", label(record.shard), label(options.shard)));
    }
    if (!ledger.is_merged && record.seed != options.seed) {
      refuse_resume(folder, fmt::format("has seed {}, not {}", record.seed, options.seed));
    }
  }
  ledger.parameters.insert(fresh.parameters.begin(), fresh.parameters.end());
  return ledger;
}

}  // namespace

Start resume(const Folder& folder, const judge::Subject& subject, const Criteria& criteria,
             const Options& options) {
  Start start{
      ledger_for(folder, {subject.name, subject.arguments, to_named(criteria.parameters)}, options),
      folder.findings(), criteria};

  // The same words may start a controller that has been rebuilt since.
  const std::unique_ptr<Controller> controller = subject.make();
  controller->start({});
  for (const auto& [name, finding] : start.findings) {
    Examiner examiner{*controller, criteria.only(*find_property(finding.trace.property))};
    const Trace& trace = finding.trace;
    if (!(trace.schedule ? examiner.run(*trace.schedule) : examiner.replay(trace))[0].violation) {
      refuse_resume(folder, fmt::format("is for another subject: this one does not reproduce {}",
                                        finding.path));
    }
  }

  ShardRecord& record = start.ledger.record(options.shard, options.seed);
  if (record.is_finished() || record.budget != options.budget) {
    record.budget = options.budget;
    record.left = options.budget;
  }
  std::erase_if(start.criteria.properties, [&](const Property& property) {
    Evidence& evidence = record.properties[std::string{property.name}];
    evidence.inapplicable = missing_for(property, controller->features());
    evidence.excuse = property.excuse;
    evidence.is_waived = property.is_waived;
    return !evidence.inapplicable.empty();
  });
  return start;
}

}  // namespace cubicheck::campaign
