// The built-in model as a user's library, which shows only what the C interface can.

#include <vector>

#include "adapters/cubicheck_controller.h"
#include "model/quiche/model_controller.hpp"

namespace cubicheck {
namespace {

struct Hosted {
  ModelController<> model{Variant{}};
  Observation<> seen;
};

void* create(const cubicheck_connection* connection) {
  auto* hosted = new Hosted;
  hosted->seen = hosted->model.start(
      {{connection->mss}, {connection->initial_window}, connection->hystart != 0});
  return hosted;
}

void on_event(void* self, const cubicheck_event* event) {
  std::vector<Packet> packets;
  for (const cubicheck_packet& packet : std::span{event->packets, event->packet_count}) {
    packets.push_back({packet.number, {packet.sent_at}, {packet.bytes}});
  }
  auto* hosted = static_cast<Hosted*>(self);
  hosted->seen = hosted->model.on({.kind = static_cast<EventKind>(event->kind),
                                   .now = {event->now},
                                   .packets = packets,
                                   .latest_rtt = {event->latest_rtt},
                                   .min_rtt = {event->min_rtt}});
}

void show(const void* self, cubicheck_state* state) {
  const auto or_unset = [](const auto& maybe) {
    return maybe.is_set ? maybe.value.value : CUBICHECK_UNSET;
  };
  const Observation<>& seen = static_cast<const Hosted*>(self)->seen;
  state->cwnd = seen.cwnd.value;
  state->ssthresh = or_unset(seen.ssthresh);
  state->recovery_start = or_unset(seen.recovery_start);
}

}  // namespace
}  // namespace cubicheck

const cubicheck_controller* cubicheck_get_controller() {
  static constexpr cubicheck_controller controller{
      CUBICHECK_ABI_VERSION,
      CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START |
          CUBICHECK_TAKES_PERSISTENT_CONGESTION,
      cubicheck::create,
      cubicheck::on_event,
      cubicheck::show,
      [](void* self) { delete static_cast<cubicheck::Hosted*>(self); }};
  return &controller;
}
