#pragma once

#include <cstddef>
#include <vector>

#include "judge/pauses.hpp"
#include "judge/reruns.hpp"
#include "judge/trace.hpp"
#include "network/sender.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck {

// Runs a controller in a world and judges it. Every engine, the minimizer and `replay` go through
// here, so they cannot disagree about what a violation is.
class Examiner final : private Listener {
 public:
  Examiner(Controller& controller, Criteria criteria);

  // Closed-loop, within the criteria's world. Ends early once every property is violated.
  const std::vector<RunResult>& run(const Schedule& drawn);
  // The same, with each second run of the kinds that a search only samples.
  const std::vector<RunResult>& run_thoroughly(const Schedule& schedule);
  // The recorded events, all of them, whatever the window allows.
  const std::vector<RunResult>& replay(const Trace& trace);

  // Leaves a property out of later runs.
  void retire(std::size_t property) { judge_.retire(property); }
  [[nodiscard]] const Criteria& criteria() const { return judge_.criteria(); }

  // About the latest run.
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const std::vector<RunResult>& results() const { return findings_; }
  // The run up to its violation of `property`, under the header of `like`.
  [[nodiscard]] Trace counterexample(std::size_t property, Trace like) const;

 private:
  void run_once(const Schedule& schedule);
  void replay_once(const Trace& trace);
  void on_start(const Connection<>& connection, const Observation<>& seen) override;
  bool on_event(const Event& event, const Observation<>& seen) override;
  [[nodiscard]] bool is_waiting() const override;

  Controller& controller_;
  MonitorSet judge_;
  Sender sender_;
  Connection<> connection_;
  History history_;
  std::vector<RunResult>& findings_;
  judge::PauseTrials pauses_;
  judge::Reruns reruns_;
  bool may_end_early_ = false;
};

}  // namespace cubicheck
