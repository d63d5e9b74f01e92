#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "judge/trace.hpp"
#include "network/sender.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck {

// Runs a controller in a world and judges it. Every engine, the minimizer and `replay` go through
// here, so they cannot disagree about what a violation is.
class Examiner final : private Listener {
 public:
  Examiner(Controller& controller, Criteria criteria);

  // Closed-loop. Ends early once every property is violated.
  const std::vector<RunResult>& run(const Schedule& schedule);
  // The recorded events, all of them, whatever the window allows.
  const std::vector<RunResult>& replay(const Trace& trace);

  // Leaves a property out of later runs.
  void retire(std::size_t property) { judge_.retire(property); }
  [[nodiscard]] const Criteria& criteria() const { return judge_.criteria(); }

  // About the latest run.
  [[nodiscard]] const History& history() const { return history_; }
  // The run up to its violation of `property`, under the header of `like`.
  [[nodiscard]] Trace counterexample(std::size_t property, Trace like) const;

 private:
  struct Pause {
    std::size_t event;
    // How much shorter it could be and still count.
    Time slack;
  };

  void on_start(const Connection<>& connection, const Observation<>& seen) override;
  bool on_event(const Event& event, const Observation<>& seen) override;
  [[nodiscard]] bool is_waiting() const override;

  // Each of these changes the pauses by `by`, or with none, shortens each by its slack.
  void compare_pauses(std::optional<Time> by);
  void compare_one_pause(const Pause& pause, std::optional<Time> by);
  [[nodiscard]] std::size_t compare_together(std::span<const Pause> pauses, std::optional<Time> by);
  [[nodiscard]] const Pause& blamed(std::span<const Pause> pauses, std::optional<Time> by);
  [[nodiscard]] bool may_run_again();

  Controller& controller_;
  MonitorSet judge_;
  Sender sender_;
  Connection<> connection_;
  History history_;
  Flight second_flight_;
  std::vector<Pause> pauses_;
  std::vector<RunResult> findings_;
  std::vector<std::size_t> two_run_properties_;
  // What the latest second run showed: the properties that it broke, and both windows there.
  struct Inflation {
    std::size_t property;
    std::size_t event;
    Observation<> shorter;
    Observation<> longer;
  };
  std::vector<Inflation> inflations_;
  std::size_t runs_left_ = 0;
  std::vector<Stretch> stretches_;
  bool may_end_early_ = false;
};

}  // namespace cubicheck
