#include "commands/diagnose/follower.hpp"

#include <utility>

namespace cubicheck::diagnose {
namespace {

Event unblocked(Event event) {
  event.blocked = false;
  return event;
}

}  // namespace

Trace as_read(Trace trace, Reading reading) {
  trace.connection.hystart = reading.hystart;
  if (!reading.is_blocked_when_near) {
    const History logged = std::exchange(trace.history, {});
    for (std::size_t i = 0; i < logged.size(); ++i) {
      trace.history.append(unblocked(logged.event(i)), logged.seen(i));
    }
  }
  return trace;
}

Follower::Follower(Controller& controller, Connection<> connection, Reading reading)
    : controller_(&controller), following_{reading} {
  connection.hystart = reading.hystart;
  cwnd_ = controller.start(connection).cwnd;
  features_ = controller.features();
}

bool Follower::follow(const Event& event, Bytes logged) {
  ++following_.events;
  const Bytes before = cwnd_;
  if (event.blocked && !following_.reading.is_blocked_when_near) {
    cwnd_ = controller_->on(unblocked(event)).cwnd;
  } else if (event.kind == EventKind::send || takes(features_, event.kind)) {
    cwnd_ = controller_->on(event).cwnd;
  }
  // What a send does to the window is logged after it, and shows at the next event.
  if (logged == Bytes{} || logged == cwnd_ || (event.kind == EventKind::send && logged == before)) {
    return true;
  }
  following_.divergence = {following_.events, event.now, cwnd_, logged};
  return false;
}

}  // namespace cubicheck::diagnose
