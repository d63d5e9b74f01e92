#include "commands/diagnose/view_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/diagnose/conclusion.hpp"
#include "properties/words.hpp"

namespace cubicheck::diagnose::words {
namespace {

// Empty unless one candidate outlasts all the others.
std::string closest(const Cause& cause) {
  const auto is_last = [&](const Candidate& candidate) {
    return candidate.divergence->events == cause.events;
  };
  const auto last = std::find_if(cause.candidates.begin(), cause.candidates.end(), is_last);
  return std::count_if(cause.candidates.begin(), cause.candidates.end(), is_last) == 1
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

std::string window_range(const Diagnosis& one) {
  return one.max_cwnd ? fmt::format("{} to {}", one.min_cwnd->value, one.max_cwnd->value) : "-";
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
  if (one.cause.candidates.empty()) {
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
  const std::string replayed = fmt::format(
      "Replayed over {}, ", counted(static_cast<std::int64_t>(one.cause.events), "event"));
  if (names.size() == 1) {
    return fmt::format("{}only {} explains the logged window.", replayed, names[0]);
  }
  return fmt::format("{}these explain the logged window alike: {}.", replayed,
                     fmt::join(names, ", "));
}

std::string fate(const Candidate& candidate) {
  if (!candidate.divergence) {
    return "explains it";
  }
  const judge::Divergence& first = *candidate.divergence;
  return fmt::format("diverges at {} (event {}): {} bytes, where the log has {}", roughly(first.at),
                     first.events, first.cwnd.value, first.other_cwnd.value);
}

std::vector<std::string> reproduce(const DiagnoseOptions& options, const std::string& file) {
  std::vector<std::string> words{"diagnose", as_argument(file)};
  if (options.parameters.rounds != Parameters{}.rounds) {
    words.insert(words.end(), {"--rounds", fmt::to_string(options.parameters.rounds)});
  }
  if (options.strict) {
    words.emplace_back("--strict");
  }
  return words;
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

}  // namespace cubicheck::diagnose::words
