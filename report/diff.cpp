#include "report/diff.hpp"

#include <fmt/core.h>

#include <cmath>

#include "properties/words.hpp"
#include "report/json_document.hpp"
#include "report/trace_table.hpp"

namespace cubicheck {
namespace {

std::string tolerance_text(const Tolerance& tolerance) {
  return fmt::format("{}{}", tolerance.amount, tolerance.is_percentage ? "%" : " bytes");
}

std::string budget_text(const Diff& diff) {
  return diff.seed ? fmt::format("{} in {:.1f} s, seed {}", counted(diff.runs, "run"), diff.seconds,
                                 *diff.seed)
                   : "the events of " + printable(diff.path);
}

}  // namespace

std::string to_text(const Diff& diff, const Style& style) {
  std::string verdict = fmt::format(
      "{} against {}: {} (tolerance {}; {})\n", printable(diff.subject), printable(diff.other),
      diff.divergence ? style.paint(Tone::bad, "different")
                      : style.paint(Tone::good, "no difference found"),
      tolerance_text(diff.tolerance), budget_text(diff));
  if (!diff.divergence) {
    return verdict;
  }
  const Divergence& found = *diff.divergence;
  return fmt::format(
      "{}  {} the window is\n  {:>10} bytes under {}\n  {:>10} bytes under {}\n  Reproduce: "
      "{}\n\n{}",
      found.events > 0 ? trace_table(diff.trace, found.events - 1) : "",
      found.events > 0 ? fmt::format("After event {}", found.events) : "Before any event",
      found.cwnd.value, printable(diff.subject), found.other_cwnd.value, printable(diff.other),
      command_line(diff.command), verdict);
}

std::string to_json(const Diff& diff) {
  Json json{{"subject", diff.subject},
            {"against", diff.other},
            {"verdict", name_of(diff.divergence ? Verdict::violated : Verdict::holds)},
            {"status", name_of(diff.divergence ? Status::violated : Status::nothing_found)},
            {"runs", diff.runs},
            {"seconds", std::round(diff.seconds * 1e6) / 1e6}};
  if (diff.seed) {
    json["seed"] = *diff.seed;
  }
  if (diff.divergence) {
    json["counterexample"] = diff.path;
    json["event"] = diff.divergence->events;
    json["cwnd"] = diff.divergence->cwnd.value;
    json["against_cwnd"] = diff.divergence->other_cwnd.value;
    json["reproduce"] = command_line(diff.command);
  }
  return json_document(json);
}

}  // namespace cubicheck
