#include "commands/simulate/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/errors.hpp"
#include "commands/simulate/run_watch.hpp"
#include "commands/store.hpp"
#include "judge/examiner.hpp"
#include "network/simulator/download.hpp"

namespace cubicheck {
namespace {

constexpr std::int64_t max_simulated_runs = 1'000'000;
// A property of two runs needs the events of one.
constexpr std::int64_t max_events_compared = 100'000;
// Few enough that the file is always within the reader's limit on bytes.
constexpr std::size_t max_events_saved = 1'000'000;

class TraceRecorder final : public Listener {
 public:
  explicit TraceRecorder(Trace& trace) : trace_(trace) {}

  bool on_event(const Event& event, const Observation<>& seen) override {
    if (trace_.history.size() >= max_events_saved && event.kind == EventKind::send) {
      trace_.note += fmt::format(" Only its first {} events are here.", trace_.history.size());
      return false;
    }
    trace_.history.append(event, seen);
    return true;
  }

 private:
  Trace& trace_;
};

void count_finding(RunTally& tally, std::int64_t run, const RunResult& finding) {
  ++tally.runs_judged;
  tally.premise_met += finding.premise_met ? 1 : 0;
  if (finding.violation) {
    ++tally.runs_violated;
    if (!tally.first || run < tally.first->run) {
      tally.first = {run, *finding.violation, finding.cause};
    }
  }
}

// Shares the runs of one series among threads.
class SeriesRunner {
 public:
  SeriesRunner(Series& series, const Criteria& criteria, const SimulationOptions& options)
      : series_(series), criteria_(criteria), options_(options) {}

  void run() {
    const std::int64_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    std::vector<std::future<void>> helpers;
    for (std::int64_t i = 1;
         i < std::min(options_.threads > 0 ? options_.threads : cores, options_.runs); ++i) {
      helpers.push_back(std::async(std::launch::async, [this] { work(); }));
    }
    work();
    for (std::future<void>& helper : helpers) {
      helper.get();
    }
  }

 private:
  void work() try {
    const Scenario& scenario = series_.point.scenario;
    const std::unique_ptr<Controller> controller = series_.subject.make();
    MonitorSet judge{criteria_};
    for (std::int64_t run = next_++; run <= options_.runs; run = next_++) {
      RunWatch watch{scenario, *controller, judge};
      const std::optional<Time> completion =
          download(scenario, {options_.seed, run}, *controller, watch);
      series_.runs[static_cast<std::size_t>(run - 1)] = watch.summary(completion);
      note(run, judge, controller->features());
    }
  } catch (...) {
    next_ = options_.runs + 1;
    throw;
  }

  void note(std::int64_t run, MonitorSet& judge, Features features) {
    const std::vector<RunResult>& findings = judge.findings();
    const std::scoped_lock lock{mutex_};
    for (std::size_t i = 0; i < findings.size(); ++i) {
      RunTally& tally = series_.tallies[i];
      tally.reason = missing_for(tally.property, features);
      if (tally.reason.empty() && tally.property.compare == nullptr) {
        count_finding(tally, run, findings[i]);
      }
    }
    if (options_.progress) {
      options_.progress(fmt::format("run {} of {}", ++finished_, options_.runs));
    }
  }

  Series& series_;
  const Criteria& criteria_;
  const SimulationOptions& options_;
  std::atomic<std::int64_t> next_ = 1;
  std::mutex mutex_;
  std::int64_t finished_ = 0;
};

// The properties that compare two runs are judged on the first run that has a pause to lengthen.
void compare_pauses(Series& series, std::uint64_t seed) {
  const auto paused = std::find_if(series.runs.begin(), series.runs.end(),
                                   [](const RunSummary& run) { return run.has_long_pause; });
  Criteria criteria{.parameters = series.parameters};
  std::vector<RunTally*> tallies;
  for (RunTally& tally : series.tallies) {
    if (paused == series.runs.end() || tally.property.compare == nullptr || !tally.reason.empty()) {
      continue;
    }
    if (paused->events > max_events_compared) {
      tally.reason = "the run is too long to compare here; save its trace and replay that";
    } else {
      criteria.properties.push_back(tally.property);
      tallies.push_back(&tally);
    }
  }
  if (tallies.empty()) {
    return;
  }
  const std::int64_t run = paused - series.runs.begin() + 1;
  const Trace trace = trace_of_run(series, seed, run);
  const std::unique_ptr<Controller> controller = series.subject.make();
  Examiner examiner{*controller, criteria};
  const std::vector<RunResult>& findings = examiner.replay(trace);
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    count_finding(*tallies[i], run, findings[i]);
  }
}

// The first run that timed out, stalled or broke a property that gates, or else the median.
std::int64_t run_worth_showing(const Simulation& simulation, const Series& series) {
  const std::vector<RunSummary>& runs = series.runs;
  const auto harm = [](const RunSummary& run) {
    return std::pair{!run.completion, run.is_stalled};
  };
  const auto worst =
      std::max_element(runs.begin(), runs.end(),
                       [&](const RunSummary& a, const RunSummary& b) { return harm(a) < harm(b); });
  if (!worst->completion || worst->is_stalled) {
    return worst - runs.begin() + 1;
  }
  for (const RunTally& tally : series.tallies) {
    if (simulation.fails_on(tally)) {
      return tally.first->run;
    }
  }
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return *runs[a].completion < *runs[b].completion;
  });
  return static_cast<std::int64_t>(order[(order.size() - 1) / 2]) + 1;
}

Series run_series(const formats::Sweep::Point& point, const JudgedSubject& judged,
                  const SimulationOptions& options) {
  Series series{judged.subject, point, judged.criteria.parameters};
  series.runs.resize(static_cast<std::size_t>(options.runs));
  for (const Property& property : judged.criteria.properties) {
    series.tallies.push_back({property});
  }
  SeriesRunner{series, judged.criteria, options}.run();
  compare_pauses(series, options.seed);
  for (RunTally& tally : series.tallies) {
    if (tally.reason.empty() && tally.premise_met == 0) {
      tally.reason = "no run meets its premise";
    }
  }
  return series;
}

}  // namespace

Status RunTally::status() const {
  if (first) {
    return Status::violated;
  }
  return reason.empty() ? Status::nothing_found : Status::not_applicable;
}

Verdict Simulation::verdict() const {
  const auto fails = [&](const Series& one) {
    return std::any_of(one.runs.begin(), one.runs.end(),
                       [](const RunSummary& run) { return !run.completion; }) ||
           std::any_of(one.tallies.begin(), one.tallies.end(),
                       [&](const RunTally& tally) { return fails_on(tally); });
  };
  return std::any_of(series.begin(), series.end(), fails) ? Verdict::violated : Verdict::holds;
}

Simulation simulate(const formats::Sweep& sweep, const std::vector<JudgedSubject>& subjects,
                    const SimulationOptions& options) {
  if (options.runs > max_simulated_runs / (std::ssize(sweep.points) * std::ssize(subjects))) {
    throw InputError{
        fmt::format("a simulation may have {} runs at most, over all its subjects and sweeps",
                    max_simulated_runs)};
  }
  if (options.shown > options.runs) {
    throw InputError{fmt::format("--show {}: the last run is {}", *options.shown, options.runs)};
  }
  Simulation simulation{sweep.name, sweep.keys, options.seed, options.strict};
  for (const formats::Sweep::Point& point : sweep.points) {
    for (const JudgedSubject& judged : subjects) {
      Series& series = simulation.series.emplace_back(run_series(point, judged, options));
      series.shown = options.shown.value_or(run_worth_showing(simulation, series));
    }
  }
  return simulation;
}

void rerun(const Series& series, std::uint64_t seed, std::int64_t run, Listener& listener) {
  download(series.point.scenario, {seed, run}, *series.subject.make(), listener);
}

Trace trace_of_run(const Series& series, std::uint64_t seed, std::int64_t run) {
  const Scenario& scenario = series.point.scenario;
  const std::unique_ptr<Controller> controller = series.subject.make();
  Trace trace = trace_of(series.subject, 0, scenario.connection());
  trace.note = fmt::format("Simulated run {} of seed {}.{}{}", run, seed,
                           scenario.note.empty() ? "" : " ", scenario.note);
  trace.parameters = to_named(series.parameters);
  TraceRecorder recorder{trace};
  download(scenario, {seed, run}, *controller, recorder);
  trace.features = controller->features();
  return trace;
}

void save_violations(Simulation& simulation, const std::string& folder) {
  for (Series& series : simulation.series) {
    for (RunTally& tally : series.tallies) {
      if (tally.first) {
        Trace trace = trace_of_run(series, simulation.seed, tally.first->run);
        trace.property = tally.property.name;
        tally.path = save_trace(folder, trace);
      }
    }
  }
}

}  // namespace cubicheck
