#include "commands/campaign/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "commands/store.hpp"

namespace cubicheck::campaign {
namespace {

// Where shards ran under different profiles, the strictest decides.
std::map<std::string, Evidence> pooled_evidence(const Ledger& ledger) {
  std::map<std::string, Evidence> pooled;
  for (const ShardRecord& record : ledger.records) {
    for (const auto& [name, shown] : record.properties) {
      if (const auto [entry, is_first] = pooled.try_emplace(name, shown); !is_first) {
        entry->second.add(shown);
        entry->second.excuse = std::min(entry->second.excuse, shown.excuse);
        entry->second.is_waived &= shown.is_waived;
      }
    }
  }
  return pooled;
}

Result result_of_evidence(Property property, const Ledger& ledger, const Evidence& evidence) {
  if (!evidence.excuse.empty()) {
    property.severity = Severity::warning;
    property.excuse = evidence.excuse;
    property.is_waived = evidence.is_waived;
  }
  Result result{property, both_engines, Status::nothing_found};
  for (const ShardRecord& record : ledger.records) {
    result.seconds += static_cast<double>(record.total.milliseconds) / 1000;
  }
  if (!evidence.inapplicable.empty() && evidence.runs == 0) {
    result.status = Status::not_applicable;
    result.reason = evidence.inapplicable;
    return result;
  }
  result.budget = {evidence.runs, static_cast<std::uint64_t>(ledger.records[0].seed),
                   evidence.premise_met};
  result.rounds = evidence.rounds;
  if (evidence.premise_met == 0) {
    result.status = Status::inconclusive;
    result.reason = fmt::format("none of {} runs met its premise", evidence.runs);
  }
  return result;
}

std::vector<Group> groups_of(Result result, const Ledger& ledger, const Findings& findings) {
  const judge::Subject named{.arguments = ledger.arguments};
  result.status = Status::violated;
  result.reason.clear();
  std::vector<Group> groups;
  for (const auto& [name, finding] : findings) {
    const Trace& trace = finding.trace;
    if (trace.property == result.property.name) {
      result.counterexample = {
          .trace = trace,
          .event = finding.bad_event(),
          .explanation = {trace.note},
          .path = finding.path,
          .command = replay_command(finding.path, result.property, trace.model ? nullptr : &named)};
      groups.push_back({finding.cause(), result});
    }
  }
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return a.smallest.counterexample->event < b.smallest.counterexample->event;
  });
  return groups;
}

void add_record(Summary& summary, const ShardRecord& record) {
  Progress& progress = summary.progress;
  progress.total.runs += record.total.runs;
  progress.total.milliseconds += record.total.milliseconds;
  progress.coverage = std::max(progress.coverage, record.coverage);
  progress.left = std::max(progress.left, record.left);
  if (summary.shards.empty() || summary.shards.back() != record.shard) {
    summary.shards.push_back(record.shard);
  }
  if (!record.is_finished()) {
    progress.runs_per_second += record.runs_per_second;
    summary.unfinished_shards.push_back(record.shard);
  }
}

}  // namespace

Verdict Summary::verdict() const {
  const Verdict so_far = report.verdict();
  const bool is_partial = state == State::stopped || !missing_shards.empty();
  return so_far == Verdict::holds && is_partial ? Verdict::inconclusive : so_far;
}

std::string_view name_of(Summary::State state) {
  constexpr std::array names{"running", "stopped", "finished"};
  return names.at(static_cast<std::size_t>(state));
}

Summary summarize(const Ledger& ledger, const Findings& findings, std::size_t corpus_entries,
                  bool is_running) {
  Summary summary{.progress = {.corpus = static_cast<std::int64_t>(corpus_entries),
                               .findings = std::ssize(findings)},
                  .missing_shards = ledger.missing_shards(),
                  .report = {ledger.subject}};
  for (const ShardRecord& record : ledger.records) {
    add_record(summary, record);
  }
  if (!summary.unfinished_shards.empty() || ledger.records.empty()) {
    summary.state = is_running ? Summary::State::running : Summary::State::stopped;
  }
  if (summary.state != Summary::State::running) {
    const Effort& total = summary.progress.total;
    summary.progress.runs_per_second = static_cast<std::int64_t>(
        static_cast<double>(total.runs) * 1000 /
        static_cast<double>(std::max<std::int64_t>(total.milliseconds, 1)));
  }

  const std::map<std::string, Evidence> evidence = pooled_evidence(ledger);
  for (const Property& property : catalogue()) {
    const auto shown = evidence.find(std::string{property.name});
    const Result searched = shown == evidence.end()
                                ? Result{property, both_engines}
                                : result_of_evidence(property, ledger, shown->second);
    const std::vector<Group> groups = groups_of(searched, ledger, findings);
    if (!groups.empty() || shown != evidence.end()) {
      summary.report.results.push_back(groups.empty() ? searched : groups[0].smallest);
    }
    summary.groups.insert(summary.groups.end(), groups.begin(), groups.end());
  }
  return summary;
}

}  // namespace cubicheck::campaign
