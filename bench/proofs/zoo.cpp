// The zoo's specimen that -DSPECIMEN='"NAME"' names, for --controller-src. Unlike zoo/library.cpp,
// it allocates nothing in an event, so a proof can read it.

#include "adapters/cubicheck_controller.h"
#include "zoo/rfc_controller.cpp"
#include "zoo/specimen.cpp"

namespace {

using namespace cubicheck;

constexpr zoo::Specimen specimen =
    *std::ranges::find(zoo::all_specimens, SPECIMEN, &zoo::Specimen::name);

struct Hosted {
  zoo::RfcController controller{specimen};
  const Observation<>* seen = nullptr;
};

void* create(const cubicheck_connection* connection) {
  auto* hosted = new Hosted;
  hosted->seen = &hosted->controller.start(
      {{connection->mss}, {connection->initial_window}, connection->hystart != 0});
  return hosted;
}

void on_event(void* self, const cubicheck_event* event) {
  static_assert(sizeof(Packet) == sizeof(cubicheck_packet));
  static_cast<Hosted*>(self)->controller.on(
      {.kind = static_cast<EventKind>(event->kind),
       .now = {event->now},
       .packets = {reinterpret_cast<const Packet*>(event->packets), event->packet_count},
       .latest_rtt = {event->latest_rtt},
       .min_rtt = {event->min_rtt},
       .bytes_in_flight = {event->bytes_in_flight}});
}

void observe(const void* self, cubicheck_state* state) {
  const Observation<>& seen = *static_cast<const Hosted*>(self)->seen;
  state->cwnd = seen.cwnd.value;
  state->ssthresh = seen.ssthresh.is_set ? seen.ssthresh.value.value : CUBICHECK_UNSET;
  state->recovery_start =
      seen.recovery_start.is_set ? seen.recovery_start.value.value : CUBICHECK_UNSET;
}

constexpr cubicheck_controller table{
    CUBICHECK_ABI_VERSION,
    CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_PERSISTENT_CONGESTION |
        (specimen.design.shows_state ? CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START
                                     : 0),
    create,
    on_event,
    observe,
    [](void* self) { delete static_cast<Hosted*>(self); }};

}  // namespace

const cubicheck_controller* cubicheck_get_controller() { return &table; }
