#include "report/simulation_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "properties/words.hpp"
#include "report/text_parts.hpp"

namespace cubicheck {
namespace {

constexpr std::int64_t close_up_rounds = 8;

double in_seconds(Time time) { return static_cast<double>(time.value) / 1e6; }

std::string outcome_sentence(const Series& series) {
  const RunSummary& run = series.shown_run();
  std::string text =
      run.completion
          ? fmt::format("Run {} finished in {:.3f} s.", series.shown, in_seconds(*run.completion))
          : fmt::format("Run {} timed out at {}.", series.shown,
                        to_string(series.point.scenario.transfer.timeout));
  if (run.is_stalled) {
    const Pinned& pinned = run.pinned;
    text += fmt::format(" Its window stayed at {} bytes from {:.2f} s to {:.2f} s: {} with no loss",
                        pinned.cwnd.value, in_seconds(pinned.from), in_seconds(pinned.until),
                        counted(pinned.rounds, "round"));
    text += pinned.flips > 0 ? fmt::format(" and {} into recovery.", counted(pinned.flips, "flip"))
                             : ".";
  }
  return text;
}

}  // namespace

RunFigures figures_of(std::span<const Series> all) {
  RunFigures figures;
  std::vector<Time> times;
  std::vector<double> windows;
  for (const Series& series : all) {
    for (const RunSummary& run : series.runs) {
      ++figures.runs;
      figures.stalled += run.is_stalled ? 1 : 0;
      if (run.completion) {
        times.push_back(*run.completion);
      }
      if (run.mean_window) {
        windows.push_back(*run.mean_window);
      }
    }
  }
  figures.completed = std::ssize(times);
  figures.timed_out = figures.runs - figures.completed;
  if (!times.empty()) {
    std::sort(times.begin(), times.end());
    figures.fastest = in_seconds(times.front());
    figures.median = in_seconds(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
    figures.slowest = in_seconds(times.back());
  }
  if (!windows.empty()) {
    figures.mean_window =
        std::accumulate(windows.begin(), windows.end(), 0.0) / static_cast<double>(windows.size());
  }
  return figures;
}

std::string label_of(const Simulation& simulation, const Series& series) {
  std::string label = series.subject.name;
  for (std::size_t i = 0; i < simulation.swept_keys.size(); ++i) {
    label += fmt::format(", {}={}", simulation.swept_keys[i], series.point.values[i]);
  }
  return label;
}

std::string heading_of(const Simulation& simulation) {
  return fmt::format("{}: {}{}, seed {}", simulation.name,
                     counted(std::ssize(simulation.series[0].runs), "run"),
                     simulation.series.size() > 1 ? " a row" : "", simulation.seed);
}

Toned verdict_sentence(const Simulation& simulation) {
  const RunFigures figures = figures_of(simulation.series);
  std::vector<std::string_view> broken;
  for (const Series& series : simulation.series) {
    for (const RunTally& tally : series.tallies) {
      if (simulation.fails_on(tally) &&
          std::find(broken.begin(), broken.end(), tally.property.name) == broken.end()) {
        broken.push_back(tally.property.name);
      }
    }
  }
  return {fmt::format("Verdict: {} ({} of {} timed out, {})", name_of(simulation.verdict()),
                      figures.timed_out, counted(figures.runs, "run"),
                      counted(std::ssize(broken), simulation.strict ? "violation" : "error")),
          tone_of(simulation.verdict())};
}

std::vector<std::vector<Toned>> figures_table(const Simulation& simulation) {
  const auto cell = [](const std::optional<double>& value, int decimals, std::string_view unit) {
    return Toned{value ? fmt::format("{:.{}f} {}", *value, decimals, unit) : "-"};
  };
  const auto harm = [](std::int64_t runs) {
    return Toned{std::to_string(runs), runs > 0 ? Tone::bad : Tone::plain};
  };
  const auto row = [](const std::vector<std::string>& swept, std::vector<Toned> cells) {
    auto place = cells.begin();
    for (const std::string& value : swept) {
      place = cells.insert(place, Toned{value}) + 1;
    }
    return cells;
  };
  std::vector<std::vector<Toned>> table{row(simulation.swept_keys, {{"subject"},
                                                                    {"completed"},
                                                                    {"timed out"},
                                                                    {"stalled"},
                                                                    {"fastest"},
                                                                    {"median"},
                                                                    {"slowest"},
                                                                    {"mean window"}})};
  for (const Series& series : simulation.series) {
    const RunFigures figures = figures_of({&series, 1});
    table.push_back(row(series.point.values, {{series.subject.name},
                                              {std::to_string(figures.completed)},
                                              harm(figures.timed_out),
                                              harm(figures.stalled),
                                              cell(figures.fastest, 2, "s"),
                                              cell(figures.median, 2, "s"),
                                              cell(figures.slowest, 2, "s"),
                                              cell(figures.mean_window, 1, "packets")}));
  }
  return table;
}

Toned status_of(const RunTally& tally) {
  return {std::string{name_of(tally.status())},
          tone_of(Result{.property = tally.property, .status = tally.status()})};
}

std::string detail_of(const RunTally& tally) {
  const std::string judged = counted(tally.runs_judged, "run");
  if (tally.first) {
    return fmt::format("In {} of {} judged, first in run {} at event {}. {}{}", tally.runs_violated,
                       judged, tally.first->run, tally.first->event + 1, tally.first->cause,
                       tally.path.empty() ? "" : " Saved as " + tally.path);
  }
  return tally.reason.empty() ? fmt::format("{}; premise met in {}", judged, tally.premise_met)
                              : tally.reason;
}

Timeline shown_timeline(const Simulation& simulation, const Series& series) {
  Timeline timeline{label_of(simulation, series), outcome_sentence(series)};
  if (const RunSummary& run = series.shown_run(); run.is_stalled && run.pinned.rounds > 0) {
    const Time length = run.pinned.until - run.pinned.from;
    const Time shown = std::min(length, length / run.pinned.rounds * close_up_rounds);
    const Time from = run.pinned.from + (length - shown) / 4;
    timeline.close_up = {from, from + shown};
  }
  TimelineRecorder recorder{timeline};
  rerun(series, simulation.seed, series.shown, recorder);
  return timeline;
}

}  // namespace cubicheck
