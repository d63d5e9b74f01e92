#include <fmt/format.h>

#include "commands/diff/diff.hpp"
#include "commands/views/data.hpp"
#include "commands/views/results.hpp"
#include "commands/views/timeline.hpp"
#include "commands/views/trace_table.hpp"

namespace cubicheck::commands {
namespace {

Check check_of(const Diff& diff) {
  Check check{"the windows agree", Status::nothing_found, "no difference found"};
  if (const std::optional<judge::Divergence>& found = diff.divergence) {
    check.status = Status::violated;
    const auto [ours, theirs] =
        found->pacing_rates.value_or(std::pair{found->cwnd.value, found->other_cwnd.value});
    check.message = fmt::format(
        "{} the {} is {} bytes{} under {}, and {} under {}.",
        found->events > 0 ? fmt::format("After event {}", found->events) : "Before any event",
        found->pacing_rates ? "pacing rate" : "window", ours,
        found->pacing_rates ? " a second" : "", diff.subject, theirs, diff.other);
    check.command = diff.command;
  } else if (diff.events == 0) {
    check.status = Status::inconclusive;
    check.message = diff.seed ? "No run ended within the budget." : "The trace has no events.";
  }
  return check;
}

}  // namespace

report::Document view(const Diff& diff) {
  const Report report{.subject = fmt::format("{} against {}", diff.subject, diff.other),
                      .checks = {check_of(diff)}};
  const Check& check = report.checks[0];
  report::Document document{
      .title = "cubicheck diff", .warnings = diff.warnings, .suites = {suite_of(report)}};
  document.data = {{"subject", diff.subject},
                   {"against", diff.other},
                   {"status", name_of(check.status)},
                   {"runs", diff.runs},
                   {"seconds", rounded(diff.seconds)}};
  const std::string budget = diff.seed
                                 ? fmt::format("{} in {:.1f} s, seed {}", counted(diff.runs, "run"),
                                               diff.seconds, *diff.seed)
                                 : "the events of " + diff.path;
  set_verdict(document, report.verdict(), "for " + report.subject,
              diff.divergence ? "different" : "no difference found");
  if (diff.seed) {
    document.data["seed"] = *diff.seed;
  }
  if (const std::optional<judge::Divergence>& found = diff.divergence) {
    document.data.update({{"counterexample", diff.path},
                          {"event", found->events},
                          {"cwnd", found->cwnd.value},
                          {"against_cwnd", found->other_cwnd.value},
                          {"reproduce", command_line(diff.command)}});
    if (found->pacing_rates) {
      document.data.update({{"pacing_rate", found->pacing_rates->first},
                            {"against_pacing_rate", found->pacing_rates->second}});
    }
    document.add(report::Heading{
        {found->pacing_rates ? "The pacing rates part" : "The windows part", Tone::bad}});
    if (found->events > 0) {
      document.add(report::Timelines{{timeline_of(diff.trace, nullptr)}});
      document.add(trace_table(diff.trace, found->events - 1));
    }
    document.add(report::Paragraph{{check.message}});
    document.add(report::Command{"Reproduce", diff.command});
    document.add(report::Heading{});
  }
  document.add(report::Paragraph{
      {fmt::format("{}: {} (tolerance {}{}; {})", report.subject,
                   diff.divergence ? "different" : "no difference found", diff.tolerance.amount,
                   diff.tolerance.is_percentage ? "%" : " bytes", budget)}});
  add_open_questions(document, report);
  return document;
}

}  // namespace cubicheck::commands
