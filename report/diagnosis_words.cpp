#include "report/diagnosis_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/diagnose/conclusion.hpp"
#include "properties/words.hpp"

namespace cubicheck::diagnosis_words {
namespace {

std::string window_range(const Diagnosis& one) {
  return one.max_cwnd ? fmt::format("{} to {}", one.min_cwnd->value, one.max_cwnd->value) : "-";
}

// Empty unless one suspect outlasts all the others.
std::string closest(const Cause& cause) {
  const auto is_last = [&](const Suspect& suspect) {
    return suspect.divergence->event == cause.events;
  };
  const auto last = std::find_if(cause.suspects.begin(), cause.suspects.end(), is_last);
  return std::count_if(cause.suspects.begin(), cause.suspects.end(), is_last) == 1
             ? fmt::format("; {} follows it longest", last->name)
             : "";
}

}  // namespace

std::string title(const Diagnoses& all, const Diagnosis& one) {
  const bool has_next = &one != &all.connections.back() && (&one + 1)->index > 1;
  return fmt::format("{}{}{}", one.file == "-" ? "standard input" : one.file,
                     one.index > 1 || has_next ? fmt::format(" #{}", one.index) : "",
                     one.vantage_point.empty() ? "" : fmt::format(" ({})", one.vantage_point));
}

std::string figures(const Diagnosis& one) {
  std::string text =
      fmt::format("{} sent and {} lost", counted(one.packets_sent, "packet"), one.packets_lost);
  if (one.packets_lost == 0 && one.losses_inferred > 0) {
    text += fmt::format(" ({} by the ACKs)", one.losses_inferred);
  }
  text += fmt::format(" in {}", roughly(one.duration));
  if (one.max_cwnd) {
    text += fmt::format("; window {} bytes", window_range(one));
  }
  if (one.paths > 1) {
    text += fmt::format("; {} paths, of which this is about path {}", one.paths, one.path);
  }
  return text + '.';
}

std::string_view outcome(const Diagnosis& one) {
  return one.findings.empty() || one.stall ? name_of(one.condition) : one.findings[0].name;
}

Tone tone(const Diagnosis& one) {
  if (one.verdict(false) == Verdict::violated) {
    return Tone::bad;
  }
  return one.verdict(true) == Verdict::holds ? Tone::good : Tone::caution;
}

std::vector<std::string> finding_lines(const Diagnosis& one) {
  std::vector<std::string> lines;
  for (const LogFinding& finding : one.findings) {
    if (finding.message != one.summary) {
      lines.push_back(fmt::format("{}: {} at {}: {}", name_of(finding.severity), finding.name,
                                  roughly(finding.at), finding.message));
    }
  }
  return lines;
}

std::string cause(const Diagnosis& one) {
  if (one.cause.suspects.empty()) {
    return "The idle rules cannot be tried: that needs sends with sizes, ACK ranges and the "
           "window.";
  }
  const std::vector<std::string_view> names = one.cause.explaining();
  if (names.empty()) {
    return fmt::format(
        "No idle rule explains the logged window{}. The model is quiche's, to the byte, so another "
        "stack's window is expected to differ.",
        closest(one.cause));
  }
  const std::string replayed =
      fmt::format("Replayed over {}, ", counted(one.cause.events, "event"));
  if (names.size() == 1) {
    return fmt::format("{}only {} explains the logged window.", replayed, names[0]);
  }
  return fmt::format("{}these explain the logged window alike: {}.", replayed,
                     fmt::join(names, ", "));
}

std::string fate(const Suspect& suspect) {
  if (!suspect.divergence) {
    return "explains it";
  }
  const Departure& first = *suspect.divergence;
  return fmt::format("diverges at {} (event {}): {} bytes, where the log has {}", roughly(first.at),
                     first.event, first.modelled.value, first.logged.value);
}

std::string reproduce(const DiagnoseOptions& options, const std::string& file) {
  std::vector<std::string> words{"diagnose",
                                 file.size() > 1 && file[0] == '-' ? "./" + file : file};
  if (options.parameters.rounds != Parameters{}.rounds) {
    words.insert(words.end(), {"--rounds", fmt::to_string(options.parameters.rounds)});
  }
  if (options.strict) {
    words.emplace_back("--strict");
  }
  return command_line(words);
}

std::vector<Row> ranking(const Diagnoses& all) {
  std::vector<Row> rows{{"Result", "Stall", "Sent", "Lost", "Window", "Duration", "Connection"}};
  for (const Diagnosis* one : all.ranked()) {
    rows.push_back({std::string{outcome(*one)}, one->stall ? roughly(one->stall->duration()) : "-",
                    fmt::to_string(one->packets_sent), fmt::to_string(one->packets_lost),
                    window_range(*one), roughly(one->duration), title(all, *one)});
  }
  for (const UnreadableLog& log : all.unreadable) {
    rows.push_back({"unreadable", "-", "-", "-", "-", "-", log.file});
  }
  return rows;
}

std::string totals(const Diagnoses& all) {
  const auto count = [&](Condition condition) {
    return std::count_if(all.connections.begin(), all.connections.end(),
                         [&](const Diagnosis& one) { return one.condition == condition; });
  };
  std::string text = fmt::format(
      "{}, {} stalled", counted(static_cast<std::int64_t>(all.connections.size()), "connection"),
      count(Condition::stalled));
  if (count(Condition::unknown) > 0) {
    text += fmt::format(", {} inconclusive", count(Condition::unknown));
  }
  if (!all.unreadable.empty()) {
    text += "; " + counted(static_cast<std::int64_t>(all.unreadable.size()), "unreadable file");
  }
  return text;
}

}  // namespace cubicheck::diagnosis_words
