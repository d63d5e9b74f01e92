#include <fmt/core.h>

#include <algorithm>

#include "report/plot_text.hpp"
#include "report/simulation.hpp"
#include "report/simulation_parts.hpp"

namespace cubicheck {
namespace {

std::string aligned_figures(const std::vector<std::vector<Toned>>& table, const Style& style) {
  std::vector<std::size_t> widths(table[0].size());
  for (const std::vector<Toned>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].text.size());
    }
  }
  std::string text;
  for (const std::vector<Toned>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text +=
          "  " + style.paint(row[i].tone, fmt::format("{:>{}}", printable(row[i].text), widths[i]));
    }
    text += '\n';
  }
  return text;
}

std::string series_text(const Simulation& simulation, const Series& series, const Style& style) {
  const Timeline timeline = shown_timeline(simulation, series);
  const Time end = series.shown_run().completion.value_or(series.point.scenario.transfer.timeout);
  std::string text =
      '\n' + wrapped(timeline.name + ": " + timeline.caption, 0) + window_plot(timeline, end);
  for (const Severity severity : {Severity::error, Severity::warning}) {
    for (const RunTally& tally : series.tallies) {
      if (tally.first && tally.property.severity == severity) {
        text += fmt::format(
            "{} {} is violated\n{}",
            style.paint(status_of(tally).tone, fmt::format("{}:", name_of(severity))),
            style.paint(Tone::strong, tally.property.name), wrapped(detail_of(tally), 2));
      }
    }
  }
  return text;
}

// A sweep's table stands for its plots, so only what decides the exit status is added.
std::string failures_text(const Simulation& simulation) {
  std::string text;
  for (const Series& series : simulation.series) {
    std::string names;
    for (const RunTally& tally : series.tallies) {
      if (simulation.fails_on(tally)) {
        names += fmt::format("{}{} in {}", names.empty() ? "" : ", ", tally.property.name,
                             tally.runs_violated);
      }
    }
    text += names.empty() ? "" : wrapped(label_of(simulation, series) + ": " + names, 2);
  }
  return text.empty() ? text : "\nRuns with a violation:\n" + text;
}

}  // namespace

std::string to_text(const Simulation& simulation, const Style& style) {
  std::string text = printable(heading_of(simulation)) + '\n' +
                     wrapped(simulation.series[0].point.scenario.note, 2) + '\n' +
                     aligned_figures(figures_table(simulation), style);
  if (simulation.swept_keys.empty()) {
    for (const Series& series : simulation.series) {
      text += series_text(simulation, series, style);
    }
  } else {
    text += failures_text(simulation);
  }
  const Toned verdict = verdict_sentence(simulation);
  return text + '\n' + style.paint(verdict.tone, verdict.text) + '\n';
}

}  // namespace cubicheck
