#include "commands/views/timeline.hpp"

#include "commands/views/event_words.hpp"

namespace cubicheck::commands {

bool TimelineRecorder::on_event(const Event& event, const Observation<>& seen) {
  const auto if_set = [](const auto& maybe) {
    return maybe.is_set ? std::optional{maybe.value.value} : std::nullopt;
  };
  if (event.kind == EventKind::loss || event.kind == EventKind::retransmission_timeout) {
    timeline_.losses.push_back(event.now.value);
  }
  if (!is_of_version_1(event.kind)) {
    timeline_.note(event.now.value, std::string{name_of(event.kind)}, true);
  }
  track_recovery(event, seen);
  timeline_.add({event.now.value, seen.cwnd.value, if_set(seen.ssthresh),
                 event.bytes_in_flight.value, if_set(seen.recovery_start)});
  return true;
}

// Not the properties' recovery, which is what the events call for, but the controller's own: a
// chart has to show where that is wrong. It ends with the ACK of a packet sent after the boundary
// (RFC 9002 §7.3.2), which, if it is not shown, is taken to be set when a loss shrinks the window.
void TimelineRecorder::track_recovery(const Event& event, const Observation<>& seen) {
  // A controller that takes whole frames shows a reduction only at the ACK.
  const bool has_loss = event.kind == EventKind::loss || is_loss_in_frame_;
  const bool is_reduction = has_loss && seen.cwnd < cwnd_;
  is_loss_in_frame_ = has_loss && event.precedes_its_ack();
  cwnd_ = seen.cwnd;
  if (seen.recovery_start.is_set) {
    boundary_ = seen.recovery_start.value;
  } else if (is_reduction) {
    boundary_ = event.now;
  }
  if (!in_recovery_ && (seen.recovery_start.is_set || is_reduction) && boundary_ >= event.now) {
    in_recovery_ = true;
    timeline_.recovery.push_back({event.now.value, event.now.value});
  }
  if (in_recovery_) {
    timeline_.recovery.back().until = event.now.value;
    in_recovery_ = event.kind != EventKind::ack || event.packets.back().sent_at <= boundary_;
  }
}

report::Timeline timeline_of(const Trace& trace, const Counterexample* found) {
  constexpr std::size_t close_up_events = 24;
  const History& history = trace.history;
  report::Timeline timeline{.name = trace.controller_name};
  if (found != nullptr && found->event < history.size()) {
    timeline.violation = history.event(found->event).now.value;
    // The last rounds before the first bad event, unless they are most of the trace.
    if (found->stall || history.size() > 4 * close_up_events) {
      const std::size_t first = found->event - std::min(found->event, close_up_events);
      timeline.close_up = {history.event(first).now.value, *timeline.violation};
    }
  }
  TimelineRecorder recorder{timeline};
  for (std::size_t i = 0; i < history.size(); ++i) {
    recorder.on_event(history.event(i), history.seen(i));
    if (const std::string changed = variables_at(trace, i); !changed.empty()) {
      timeline.note(history.event(i).now.value, changed, false);
    }
  }
  return timeline;
}

}  // namespace cubicheck::commands
