#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/simulate/simulation.hpp"
#include "report/html/page.hpp"

// What a simulation's text, page and data share.
namespace cubicheck {

// Seconds are those of completed runs.
struct RunFigures {
  std::int64_t runs = 0;
  std::int64_t completed = 0;
  std::int64_t timed_out = 0;
  std::int64_t stalled = 0;
  std::optional<double> fastest;
  std::optional<double> median;
  std::optional<double> slowest;
  std::optional<double> mean_window;
};

[[nodiscard]] RunFigures figures_of(std::span<const Series> all);

// The subject and the swept values.
[[nodiscard]] std::string label_of(const Simulation& simulation, const Series& series);
[[nodiscard]] std::string heading_of(const Simulation& simulation);
[[nodiscard]] Toned verdict_sentence(const Simulation& simulation);
// A heading row, then one row a series.
[[nodiscard]] std::vector<std::vector<Toned>> figures_table(const Simulation& simulation);

[[nodiscard]] Toned status_of(const RunTally& tally);
[[nodiscard]] std::string detail_of(const RunTally& tally);

// The shown run, with a caption that says how it ended.
[[nodiscard]] Timeline shown_timeline(const Simulation& simulation, const Series& series);

}  // namespace cubicheck
