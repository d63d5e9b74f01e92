#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/scenario.hpp"
#include "judge/result.hpp"
#include "network/sender.hpp"

namespace cubicheck {

// A stretch with no loss in which a sender with data stayed at its minimum window.
struct Pinned {
  Time from;
  Time until;
  Bytes cwnd;
  std::int64_t rounds = 0;
  // How often the recovery start passed from behind the clock to ahead of it.
  std::int64_t flips = 0;
};

struct RunSummary {
  // Unset if the run timed out.
  std::optional<Time> completion;
  std::int64_t events = 0;
  // In packets, weighted by time. Unset if the run ended within its warm-up.
  std::optional<double> mean_window;
  // The longest such stretch.
  Pinned pinned;
  // `escapes-minimum` is violated.
  bool is_stalled = false;
  bool has_long_pause = false;
};

// What all the runs of a series showed about one property.
struct RunTally {
  struct Violation {
    std::int64_t run = 0;
    std::size_t event = 0;
    std::string cause;
  };

  Property property;
  std::int64_t runs_judged = 0;
  std::int64_t premise_met = 0;
  std::int64_t runs_violated = 0;
  // In the lowest-numbered run that has one.
  std::optional<Violation> first;
  // Why it does not apply.
  std::string reason;
  // Where the run of `first` is saved.
  std::string path;

  [[nodiscard]] Status status() const;
};

// The runs of one subject in one scenario. Runs are numbered from 1.
struct Series {
  judge::Subject subject;
  formats::Sweep::Point point;
  Parameters parameters;
  std::vector<RunSummary> runs;
  std::vector<RunTally> tallies;
  // The run that is plotted and saved.
  std::int64_t shown = 1;

  [[nodiscard]] const RunSummary& shown_run() const {
    return runs[static_cast<std::size_t>(shown - 1)];
  }
};

struct SimulationOptions {
  std::int64_t runs = 100;
  std::uint64_t seed = 1;
  // 0: one a core. The results do not depend on it.
  std::int64_t threads = 0;
  std::optional<std::int64_t> shown;
  bool strict = false;
  std::function<void(std::string_view)> progress;
};

struct Simulation {
  std::string name;
  std::vector<std::string> swept_keys;
  std::uint64_t seed = 1;
  bool strict = false;
  // Every subject at the first point of the sweep, then at the next.
  std::vector<Series> series;

  [[nodiscard]] bool fails_on(const RunTally& tally) const {
    return tally.first && (strict || tally.property.severity == Severity::error);
  }
  // A timeout counts as a violation.
  [[nodiscard]] Verdict verdict() const;
};

struct JudgedSubject {
  judge::Subject subject;
  Criteria criteria;
};

[[nodiscard]] Simulation simulate(const formats::Sweep& sweep,
                                  const std::vector<JudgedSubject>& subjects,
                                  const SimulationOptions& options);

// Runs are not kept: these make one again. A trace ends early, with a note, at the format's limit.
void rerun(const Series& series, std::uint64_t seed, std::int64_t run, Listener& listener);
[[nodiscard]] Trace trace_of_run(const Series& series, std::uint64_t seed, std::int64_t run);

// Saves the first run that violates each property into `folder`, and notes the paths.
void save_violations(Simulation& simulation, const std::string& folder);

}  // namespace cubicheck
