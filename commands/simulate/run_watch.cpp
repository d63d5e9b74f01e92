#include "commands/simulate/run_watch.hpp"

#include "properties/statements/minimum.hpp"

namespace cubicheck {

RunWatch::RunWatch(const Scenario& scenario, const Controller& controller, MonitorSet& judge)
    : controller_(controller),
      judge_(judge),
      minimum_(scenario.sender.mss * judge.criteria().parameters.minimum_packets),
      warm_up_left_{static_cast<std::int64_t>(static_cast<double>(scenario.transfer.size.value) *
                                              scenario.transfer.warm_up)} {}

void RunWatch::on_start(const Connection<>& connection, const Observation<>& seen) {
  judge_.start(connection, seen, controller_.features());
}

bool RunWatch::on_event(const Event& event, const Observation<>& seen) {
  judge_.observe(event, seen);
  const Transition<>& transition = judge_.transition();
  ++summary_.events;
  summary_.has_long_pause |= ends_long_pause(transition);
  if (warm_up_left_ <= Bytes{}) {
    measured_ += transition.elapsed();
    window_integral_ += static_cast<double>(transition.before.seen.cwnd.value) *
                        static_cast<double>(transition.elapsed().value);
  } else if (transition.is_ack) {
    warm_up_left_ -= transition.bytes_removed();
  }
  track_minimum(transition);
  return true;
}

void RunWatch::track_minimum(const Transition<>& event) {
  const bool lacked_data = event.is_ack && !event.before.window_is_full();
  if (event.is_loss || lacked_data || event.after.seen.cwnd > minimum_) {
    pinned_.reset();
    return;
  }
  if (!pinned_) {
    pinned_ = {.from = event.after.now, .cwnd = event.after.seen.cwnd};
    acked_while_pinned_ = {};
  }
  const auto is_ahead = [&](const Observation<>& seen) {
    return seen.recovery_start.is_set && seen.recovery_start.value >= event.after.now;
  };
  pinned_->flips += is_ahead(event.after.seen) && !is_ahead(event.before.seen) ? 1 : 0;
  if (event.is_ack) {
    acked_while_pinned_ += event.bytes_removed();
    pinned_->rounds = acked_while_pinned_.value / minimum_.value;
    pinned_->until = event.after.now;
    if (pinned_->rounds >= summary_.pinned.rounds) {
      summary_.pinned = *pinned_;
    }
  }
}

RunSummary RunWatch::summary(std::optional<Time> completion) const {
  RunSummary summary = summary_;
  summary.completion = completion;
  if (measured_ > Time{}) {
    summary.mean_window = window_integral_ / static_cast<double>(measured_.value) /
                          static_cast<double>(judge_.transition().mss.value);
  }
  const std::vector<RunResult>& findings = judge_.findings();
  for (std::size_t i = 0; i < findings.size(); ++i) {
    summary.is_stalled |= findings[i].violation &&
                          judge_.criteria().properties[i].name == EscapesMinimum<Concrete>::name;
  }
  return summary;
}

}  // namespace cubicheck
