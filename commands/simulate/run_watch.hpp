#pragma once

#include "commands/simulate/simulation.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck {

// Judges and measures one simulated run as it happens, keeping none of its events.
class RunWatch final : public Listener {
 public:
  RunWatch(const Scenario& scenario, const Controller& controller, MonitorSet& judge);

  void on_start(const Connection<>& connection, const Observation<>& seen) override;
  bool on_event(const Event& event, const Observation<>& seen) override;

  [[nodiscard]] RunSummary summary(std::optional<Time> completion) const;

 private:
  void track_minimum(const Transition<>& event);

  const Controller& controller_;
  MonitorSet& judge_;
  Bytes minimum_;
  Bytes warm_up_left_;
  Time measured_;
  double window_integral_ = 0;
  std::optional<Pinned> pinned_;
  Bytes acked_while_pinned_;
  RunSummary summary_;
};

}  // namespace cubicheck
