#include <fmt/core.h>

#include <algorithm>

#include "report/simulation.hpp"
#include "report/simulation_parts.hpp"

namespace cubicheck {
namespace {

// As many as there are colours.
constexpr std::size_t max_series_drawn = 6;

Spread spread_of(const Simulation& simulation, const Series& series) {
  Spread spread{label_of(simulation, series),
                {},
                std::ssize(series.runs),
                series.point.scenario.transfer.timeout};
  for (const RunSummary& run : series.runs) {
    if (run.completion) {
      spread.completions.push_back(*run.completion);
    }
  }
  return spread;
}

PageSection tallies_section(const Simulation& simulation, const Series& series) {
  PageSection section{.heading = "Properties under " + label_of(simulation, series),
                      .table = {{{"property"}, {"severity"}, {"status"}, {"detail"}}}};
  std::vector<RunTally> tallies = series.tallies;
  std::stable_sort(tallies.begin(), tallies.end(), [](const RunTally& a, const RunTally& b) {
    return std::pair{a.status(), a.property.severity} < std::pair{b.status(), b.property.severity};
  });
  for (const RunTally& tally : tallies) {
    section.table.push_back({{std::string{tally.property.name}},
                             {std::string{name_of(tally.property.severity)}},
                             status_of(tally),
                             {detail_of(tally)}});
  }
  return section;
}

}  // namespace

Page page_of(const Simulation& simulation) {
  const std::span drawn =
      std::span{simulation.series}.first(std::min(simulation.series.size(), max_series_drawn));
  PageSection runs{.paragraphs = {{simulation.series[0].point.scenario.note}},
                   .table = figures_table(simulation)};
  if (drawn.size() < simulation.series.size()) {
    runs.paragraphs.push_back({fmt::format("The charts show the first {} rows.", drawn.size())});
  }
  PageSection spread{.heading = "Completion times"};
  for (const Series& series : drawn) {
    runs.timelines.push_back(shown_timeline(simulation, series));
    spread.spreads.push_back(spread_of(simulation, series));
  }
  Page page{
      "cubicheck simulate " + heading_of(simulation), verdict_sentence(simulation), {runs, spread}};
  for (const Series& series : simulation.series) {
    page.sections.push_back(tallies_section(simulation, series));
  }
  return page;
}

}  // namespace cubicheck
