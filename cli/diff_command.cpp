// `diff`: where two subjects' windows part.

#include <fmt/core.h>

#include <limits>
#include <memory>

#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/subject_options.hpp"
#include "cli/terminal.hpp"
#include "report/diff.hpp"

namespace cubicheck {
namespace {

struct DiffArguments {
  SubjectOptions subject;
  SubjectOptions other{.prefix = "--against-"};
  DiffOptions options;
  std::string tolerance = "0";
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> runs;
  std::optional<double> seconds;
  bool no_hystart = false;
  bool json = false;
};

Diff run_diff(const DiffArguments& given) {
  if (!given.subject.is_given() && !given.other.is_given()) {
    throw InputError{
        "diff needs two subjects, and only one of them may be the default: name one, as in "
        "--controller-cmd COMMAND or --against-idle-rule last-sent"};
  }
  DiffOptions options = given.options;
  options.tolerance = parse_tolerance(given.tolerance);
  options.may_use_hystart = !given.no_hystart;
  options.search.seed = static_cast<std::uint64_t>(given.seed.value_or(1));
  options.search.max_runs = given.runs.value_or(options.search.max_runs);
  options.search.seconds = given.seconds.value_or(given.runs ? 3600 : options.search.seconds);
  ProgressLine progress;
  if (const auto show = progress.callback()) {
    options.search.progress = [show](std::int64_t runs, double seconds) {
      show(fmt::format("diff: {} runs, {:.1f} s", runs, seconds));
    };
  }
  return diff(given.subject.subject(), given.other.subject(), options);
}

void define_diff(const Command& program) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const auto given = std::make_shared<DiffArguments>();
  const Command command =
      program.subcommand("diff", "Find the events on which two controllers' windows part");
  command.argument("TRACE", given->options.trace_path,
                   "Compare on this trace's events instead of searching", false);
  command.option("--tolerance", "BYTES|N%", given->tolerance,
                 "By how much the windows may differ (default: 0)");
  command.flag("--no-hystart", given->no_hystart, "Search only connections without HyStart++");
  command.duration("--time", given->seconds, "The budget, such as 10, 90s or 8h (default: 3 s)");
  command.number("--seed", given->seed, 0, most, "The same seed gives the same trace (default: 1)");
  command.number("--runs", given->runs, 1, most, "End the search after this many runs");
  command.option("--out", "DIR", given->options.out,
                 "Where the trace goes (default: counterexamples)");
  command.flag("--json", given->json, "Print one JSON object instead of text");
  given->subject.add_to(command);
  given->other.add_to(command);
  command.examples({"cubicheck diff --idle-rule last-sent --against-idle-rule last-activity",
                    "cubicheck diff --controller-lib new.so --against-controller-lib old.so",
                    "cubicheck diff --controller-cmd ./port --tolerance 2%"});
  command.action([given] {
    given->subject.crash_folder = given->other.crash_folder = given->options.out;
    const Diff result = run_diff(*given);
    print(given->json ? to_json(result) : to_text(result, stdout_style()));
    return result.divergence ? exit_status::violation : exit_status::success;
  });
}

const Registration diff_registration{65, define_diff};

}  // namespace
}  // namespace cubicheck
