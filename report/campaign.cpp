#include "report/campaign.hpp"

#include <fmt/format.h>

#include "properties/words.hpp"
#include "report/json_document.hpp"
#include "report/text.hpp"
#include "report/text_parts.hpp"

namespace cubicheck {
namespace {

using campaign::Summary;

std::string hours_minutes_seconds(std::int64_t milliseconds) {
  const std::int64_t seconds = (milliseconds + 500) / 1000;
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::vector<std::string> shard_labels(const std::vector<campaign::Shard>& shards) {
  std::vector<std::string> labels;
  labels.reserve(shards.size());
  for (const campaign::Shard shard : shards) {
    labels.push_back(label(shard));
  }
  return labels;
}

// The work that the verdict lacks, a line for each kind.
std::string campaign_gaps(const Summary& summary) {
  const auto line = [](std::string_view kind, const std::vector<campaign::Shard>& shards) {
    return shards.empty()
               ? std::string{}
               : wrapped(fmt::format("{} shard{}: {}", kind, shards.size() > 1 ? "s" : "",
                                     fmt::join(shard_labels(shards), ", ")),
                         0);
  };
  std::string text = line("Missing", summary.missing_shards);
  if (summary.shards.size() > 1 || !text.empty()) {
    text += line("Unfinished", summary.unfinished_shards);
  } else if (summary.state == Summary::State::stopped) {
    text += "It was cut short. The same command resumes it.\n";
  }
  return text;
}

std::string campaign_heading(const Summary& summary) {
  const campaign::Progress& progress = summary.progress;
  std::string text =
      fmt::format("Campaign for {}: {}", printable(summary.report.subject), name_of(summary.state));
  if (summary.state != Summary::State::finished) {
    text += fmt::format(", {} left", hours_minutes_seconds(progress.left.milliseconds));
  }
  text += fmt::format("\n  {} in {}, {} a second; coverage {}; corpus {}; {}\n",
                      counted(progress.total.runs, "run"),
                      hours_minutes_seconds(progress.total.milliseconds), progress.runs_per_second,
                      progress.coverage, progress.corpus, counted(progress.findings, "finding"));
  if (!summary.shards.empty() && summary.shards != std::vector<campaign::Shard>(1)) {
    text += wrapped(fmt::format("Shards: {}", fmt::join(shard_labels(summary.shards), ", ")), 2);
  }
  return text;
}

std::string campaign_property(const Summary& summary, const Result& result, const Style& style) {
  std::string text = fmt::format("{} ({}): {}", style.paint(Tone::strong, result.property.name),
                                 standing_of(result.property),
                                 style.paint(tone_of(result), name_of(result.status)));
  if (!result.counterexample) {
    return text + fmt::format("\n  {}\n", printable(detail_of(result)));
  }
  text += '\n' + wrapped(result.counterexample->explanation[0], 2) + excuse_text(result.property) +
          fmt::format("  Reproduce: {}\n", printable(command_line(result.counterexample->command)));
  for (const auto& [cause, smallest] : summary.groups) {
    if (smallest.property.name == result.property.name) {
      text += fmt::format("  {:>6} events  {}\n", smallest.counterexample->trace.history.size(),
                          printable(smallest.counterexample->path));
    }
  }
  return text;
}

}  // namespace

std::string progress_text(const campaign::Progress& progress) {
  return fmt::format("{} left, {} runs/s, coverage {}, corpus {}, {}",
                     hours_minutes_seconds(progress.left.milliseconds), progress.runs_per_second,
                     progress.coverage, progress.corpus, counted(progress.findings, "finding"));
}

std::string to_text(const Summary& summary, const Style& style) {
  std::string text;
  for (const Result& result : summary.report.results) {
    text += campaign_property(summary, result, style);
  }
  const Verdict verdict = summary.verdict();
  return fmt::format("{}\n{}{}Verdict{}: {}\n", text, campaign_heading(summary),
                     campaign_gaps(summary),
                     summary.state == Summary::State::running ? " so far" : "",
                     style.paint(tone_of(verdict), name_of(verdict)));
}

std::string to_json(const Summary& summary) {
  Json results = Json::array();
  for (const Result& result : summary.report.results) {
    results.push_back(result_json(result));
  }
  Json findings = Json::array();
  for (const auto& [cause, smallest] : summary.groups) {
    const Counterexample& found = *smallest.counterexample;
    findings.push_back({{"property", smallest.property.name},
                        {"severity", name_of(smallest.property.severity)},
                        {"cause", cause},
                        {"events", found.trace.history.size()},
                        {"counterexample", found.path},
                        {"explanation", found.explanation[0]},
                        {"reproduce", command_line(found.command)}});
  }
  const campaign::Progress& progress = summary.progress;
  return json_document({{"subject", summary.report.subject},
                        {"verdict", name_of(summary.verdict())},
                        {"state", name_of(summary.state)},
                        {"runs", progress.total.runs},
                        {"seconds", static_cast<double>(progress.total.milliseconds) / 1000},
                        {"seconds_left", static_cast<double>(progress.left.milliseconds) / 1000},
                        {"runs_per_second", progress.runs_per_second},
                        {"coverage", progress.coverage},
                        {"corpus", progress.corpus},
                        {"shards", shard_labels(summary.shards)},
                        {"unfinished_shards", shard_labels(summary.unfinished_shards)},
                        {"missing_shards", shard_labels(summary.missing_shards)},
                        {"results", results},
                        {"findings", findings}});
}

TestSuite to_suite(const Summary& summary) {
  TestSuite suite = to_suite(summary.report);
  if (summary.verdict() != summary.report.verdict()) {
    suite.cases.push_back(
        {"campaign", TestCase::Outcome::error, "inconclusive", campaign_gaps(summary)});
  }
  return suite;
}

}  // namespace cubicheck
