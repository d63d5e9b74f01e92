#include "commands/diff/diff.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "base/os/files.hpp"
#include "formats/trace_file.hpp"

namespace cubicheck {
namespace {

std::vector<std::string> diff_command(const std::string& path, const judge::Subject& subject,
                                      const judge::Subject& other, const Tolerance& tolerance) {
  std::vector<std::string> words{"diff", path};
  words.insert(words.end(), subject.arguments.begin(), subject.arguments.end());
  // A subject's words are one option with its value, and then flags.
  for (std::size_t i = 0; i < other.arguments.size(); ++i) {
    words.push_back(i == 1 ? other.arguments[i] : "--against" + other.arguments[i].substr(1));
  }
  if (tolerance.amount > 0) {
    words.emplace_back("--tolerance");
    words.push_back(fmt::format("{}{}", tolerance.amount, tolerance.is_percentage ? "%" : ""));
  }
  return words;
}

}  // namespace

Diff diff(const judge::Subject& subject, const judge::Subject& other, const DiffOptions& options) {
  const Stopwatch clock;
  Diff result{subject.name, other.name, options.tolerance};
  result.path = options.trace_path;
  Trace events;
  if (result.path.empty()) {
    os::require_writable_folder(options.out);
  } else {
    events = formats::read_trace_file(result.path);
  }
  const std::unique_ptr<Controller> first = subject.make();
  const std::unique_ptr<Controller> second = other.make();
  SideBySide pair{*first, *second, options.tolerance};

  if (result.path.empty()) {
    const DiffSearch search = search_for_divergence(pair, options.search, options.may_use_hystart);
    result.seed = options.search.seed;
    result.runs = search.runs;
    if (search.parting && pair.run(*search.parting)) {
      events = {.connection = search.parting->connection, .schedule = search.parting};
      events.history = pair.history();
      result.divergence = pair.replay(events);
    }
    if (search.parting && !result.divergence) {
      throw InputError{fmt::format("{} or {} is not deterministic: a difference did not recur",
                                   subject.name, other.name)};
    }
  } else {
    result.runs = 1;
    result.divergence = pair.replay(events);
  }

  if (result.divergence) {
    result.trace = trace_of(subject, first->features(), events.connection);
    result.trace.schedule = events.schedule;
    result.trace.history = pair.history();
    result.trace.note = fmt::format("The window differs under {}.", other.name);
    if (result.path.empty()) {
      result.path =
          os::save_evidence(options.out, "diff", ".jsonl", formats::to_jsonl(result.trace));
    }
    result.command = diff_command(result.path, subject, other, options.tolerance);
  }
  result.seconds = clock.seconds();
  return result;
}

}  // namespace cubicheck
