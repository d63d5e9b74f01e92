#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "judge/trace.hpp"
#include "network/flight.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::judge {

// Judges the two-run properties, by running a history again with its pauses changed.
class PauseTrials {
 public:
  // `history` is the run that `monitors` follow, and a verdict goes into `results`.
  PauseTrials(Controller& controller, const MonitorSet& monitors, const History& history,
              std::vector<RunResult>& results);

  // These follow the first run, each after `monitors` and before `history`.
  void start();
  void observe(const Event& event);
  // All that `observe` does for an event that ends no pause.
  void note_circumstances() {
    if (const Circumstances now = monitors_.tracker().circumstances();
        now != circumstances_.back().second) {
      circumstances_.emplace_back(history_.size(), now);
    }
  }
  [[nodiscard]] bool is_watching() const { return !open_.empty(); }

  // Changes the pauses by `by`, or with none, makes each as short as still counts. That may take
  // `max_runs`, and a few more to find which pause is to blame.
  void try_all(std::optional<Time> by, std::size_t max_runs);
  void try_one(const Stretch& stretch);

  // Of a violated property.
  [[nodiscard]] const Stretch& stretch_of(std::size_t property) const {
    return stretches_[property];
  }

 private:
  struct Pause {
    std::size_t event;
    // How much shorter it could be and still count.
    Time slack;
    // Even a design that leaves short pauses on the curve must notice it.
    bool is_long;
  };

  // Where the two runs can no longer be compared.
  struct Parting {
    std::size_t event = 0;
    bool is_inflated = false;
    Observation<> shorter;
    Observation<> longer;
  };

  [[nodiscard]] bool is_about(std::size_t property, const Pause& pause) const;
  [[nodiscard]] Time change(const Pause& pause, std::optional<Time> by) const;
  void try_in_turn(std::span<const Pause> pauses, std::optional<Time> by, std::size_t max_runs);
  [[nodiscard]] Parting run_again(std::span<const Pause> pauses, std::optional<Time> by);
  [[nodiscard]] const Pause& blamed(std::span<const Pause> pauses, std::optional<Time> by);
  void judge_alone(const Pause& pause, std::optional<Time> by);
  [[nodiscard]] Circumstances circumstances(std::size_t first, std::size_t last) const;

  Controller& controller_;
  const MonitorSet& monitors_;
  const History& history_;
  std::vector<RunResult>& results_;

  std::vector<std::size_t> open_;
  std::vector<Pause> long_pauses_;
  std::vector<Pause> short_pauses_;
  // Each event at which they changed, and to what.
  std::vector<std::pair<std::size_t, Circumstances>> circumstances_;
  std::vector<Stretch> stretches_;
  Flight flight_;
};

}  // namespace cubicheck::judge
