#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/trace_file.hpp"
#include "properties/words.hpp"
#include "report/text_parts.hpp"
#include "report/trace_table.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t max_mismatches_shown = 10;

// Where no engine found or proved anything, one line stands for them all.
bool is_uneventful(const std::vector<const Result*>& group) {
  return std::all_of(group.begin(), group.end(), [](const Result* result) {
    return result->engine != engine::z3 && result->status != Status::violated;
  });
}

std::string joint_detail(const std::vector<const Result*>& group) {
  const Result& best = strongest(group);
  if (best.status != Status::nothing_found) {
    return best.reason;
  }
  std::int64_t premise_met = 0;
  std::int64_t rounds = 0;
  for (const Result* result : group) {
    premise_met += result->budget.value_or(Budget{}).premise_met;
    rounds = std::max(rounds, result->rounds);
  }
  return fmt::format("premise met in {}{}", counted(premise_met, "run"),
                     rounds > 0 ? "; slowest " + counted(rounds, "round") : "");
}

std::string results_table(const Report& report, const Style& style) {
  std::string text;
  for (const std::vector<const Result*>& group : report.by_property()) {
    const Property& property = group[0]->property;
    const bool is_error = property.severity == Severity::error;
    std::string name = fmt::format("{}{}", property.name,
                                   is_error ? "" : fmt::format(" ({})", standing_of(property)));
    const auto add_line = [&](const Result& result, const std::string& detail) {
      text +=
          fmt::format("{:<41}{} {}\n", std::exchange(name, {}),
                      style.paint(tone_of(result), fmt::format("{:<14}", name_of(result.status))),
                      printable(detail));
    };
    if (is_uneventful(group)) {
      add_line(strongest(group), joint_detail(group));
      continue;
    }
    for (const Result* result : group) {
      add_line(*result, fmt::format("{}: {}", result->engine, detail_of(*result)));
    }
  }
  const std::string budget = budget_text(report);
  return budget.empty() ? text : text + "\nThe search's budget:\n" + budget;
}

std::string verdict_line(const Report& report, Verdict verdict, const Style& style) {
  std::int64_t errors = 0;
  std::int64_t warnings = 0;
  std::int64_t waived = 0;
  for (const std::vector<const Result*>& group : report.by_property()) {
    const Result& best = strongest(group);
    std::int64_t& lesser = best.property.is_waived ? waived : warnings;
    (best.property.severity == Severity::error ? errors : lesser) +=
        best.status == Status::violated ? 1 : 0;
  }
  return fmt::format("\nVerdict for {}: {} ({}, {}{}{})\n", printable(report.subject),
                     style.paint(tone_of(verdict), name_of(verdict)), counted(errors, "error"),
                     counted(warnings, "warning"),
                     waived > 0 ? fmt::format(", {} waived", waived) : "",
                     warnings > 0 && !report.strict ? "; --strict fails on warnings" : "");
}

std::string violations(const Report& report, const Style& style, bool with_traces) {
  std::string text;
  for (const std::vector<const Result*>& group : report.by_property()) {
    if (const Result& best = strongest(group); best.counterexample) {
      text += '\n' + violation_text(best, style, with_traces);
    }
  }
  return text;
}

std::string mode_text(const Replay& replay) {
  switch (replay.mode) {
    case Replay::Mode::closed_loop:
      return "The trace's world, run closed-loop; its expect values are ignored.";
    case Replay::Mode::open_loop:
      return "The trace has no schedule, so this subject gets the recorded events whatever its "
             "window; the expect values are ignored.";
    case Replay::Mode::as_recorded:
      break;
  }
  return fmt::format("{} checked, {} differing.",
                     counted(static_cast<std::int64_t>(replay.values_checked), "expect value"),
                     replay.mismatches.size());
}

}  // namespace

std::string_view standing_of(const Property& property) {
  return property.is_waived ? "waived" : name_of(property.severity);
}

std::string excuse_text(const Property& property) {
  if (property.excuse.empty()) {
    return {};
  }
  return wrapped(fmt::format("{}: {}", property.is_waived ? "Waived" : "Known", property.excuse),
                 2);
}

std::string detail_of(const Result& result) {
  if (result.counterexample) {
    const std::size_t event = result.counterexample->event + 1;
    if (result.engine == engine::replay) {
      return fmt::format("at event {} of {}", event, result.counterexample->path);
    }
    return fmt::format("in {} events, {:.2f} s", event, result.seconds);
  }
  if (result.status == Status::proved) {
    return fmt::format("for executions of any length{}, {:.2f} s",
                       result.rounds > 0 ? ", within " + counted(result.rounds, "round") : "",
                       result.seconds);
  }
  if (result.status == Status::nothing_found && result.budget) {
    return fmt::format("{} runs in {:.1f} s, seed {}; premise met in {}{}", result.budget->runs,
                       result.seconds, result.budget->seed, result.budget->premise_met,
                       result.rounds > 0 ? "; slowest " + counted(result.rounds, "round") : "");
  }
  return result.status == Status::nothing_found ? "in this trace" : result.reason;
}

std::string violation_text(const Result& result, const Style& style, bool with_trace) {
  if (!result.counterexample) {
    return {};
  }
  const Counterexample& found = *result.counterexample;
  std::string text = fmt::format(
      "{} {} is violated under {}\n",
      style.paint(tone_of(result), fmt::format("{}:", standing_of(result.property))),
      style.paint(Tone::strong, result.property.name), printable(found.trace.controller_name));
  if (with_trace) {
    text += trace_table(found.trace, found.event);
  }
  text += wrapped(fmt::format("{}", fmt::join(found.explanation, " ")), 2);
  text += excuse_text(result.property);
  return text + fmt::format("  Reproduce: {}\n", printable(command_line(found.command)));
}

std::string mismatch_text(const Replay& replay, const Mismatch& mismatch) {
  const auto or_null = [](const std::optional<std::int64_t>& value) {
    return value ? fmt::to_string(*value) : "null";
  };
  return fmt::format("{}:{}: mismatch: {} is {}, but the trace expects {}", printable(replay.path),
                     mismatch.line, name_of(mismatch.expected.field), or_null(mismatch.actual),
                     or_null(mismatch.expected.value));
}

std::string to_text(const Report& report, const Style& style) {
  return results_table(report, style) + assumptions_text({&report, 1}) +
         violations(report, style, true) + verdict_line(report, report.verdict(), style);
}

std::string to_text(const Replay& replay, const Style& style) {
  std::optional<std::size_t> first_bad;
  for (const Result& result : replay.report.results) {
    if (result.counterexample && replay.report.is_gating(result.property)) {
      first_bad =
          std::min(first_bad.value_or(result.counterexample->event), result.counterexample->event);
    }
  }
  std::string text = fmt::format("{}: {} events under {}\n", printable(replay.path),
                                 replay.trace.history.size(), printable(replay.report.subject));
  text += wrapped(replay.trace.note, 2) + '\n' + trace_table(replay.trace, first_bad) + '\n' +
          wrapped(mode_text(replay), 0);
  for (std::size_t i = 0; i < std::min(replay.mismatches.size(), max_mismatches_shown); ++i) {
    text += style.paint(Tone::bad, mismatch_text(replay, replay.mismatches[i])) + '\n';
  }
  text += '\n';
  for (const Result& result : replay.report.results) {
    text += fmt::format("{:<32}{} {}\n", result.property.name,
                        style.paint(tone_of(result), fmt::format("{:<14}", name_of(result.status))),
                        result.counterexample
                            ? fmt::format("at event {}", result.counterexample->event + 1)
                            : detail_of(result));
  }
  return text + violations(replay.report, style, false) +
         verdict_line(replay.report, replay.verdict(), style);
}

}  // namespace cubicheck
