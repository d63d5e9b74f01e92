#pragma once

#include <cstdint>
#include <vector>

#include "model/bottleneck.hpp"
#include "model/quiche/state.hpp"

namespace cubicheck {

// As a count of packets: as many as the window allows, or as are in flight.
inline constexpr std::int64_t all_packets = 1'000'000'000;

// One turn of the world, in the order of its members up to `repeat`. Every value is legal: the
// sender clips each count to what the window and the flight allow, so a shrunk schedule is legal
// too.
struct Step {
  // If positive, the flight is acknowledged and the application then pauses for this long.
  Time idle;

  // If positive, the flight is acknowledged and the path then goes dark for long enough to make
  // persistent congestion, which this turn's ACK declares. Only for a controller that takes it.
  std::int64_t outage = 0;

  // After `delay`, the application offers `packets` of `size` (0: full), `spacing` apart.
  Time delay;
  std::int64_t packets = all_packets;
  Bytes size;
  Time spacing;

  // One ACK declares the `lost` oldest packets lost, passes over the next `held`, and acknowledges
  // the next `acked` (0: no ACK). It arrives `rtt` after the newest of those left, or at once if
  // that time has passed.
  std::int64_t lost = 0;
  std::int64_t held = 0;
  std::int64_t acked = all_packets;
  Time rtt = 10_ms;
  // If positive, that ACK also reports an ECN-CE mark, to a controller that takes it.
  std::int64_t marked = 0;

  // After `timer`, or at its deadline, the loss timer takes up to `expired` packets passed over.
  std::int64_t expired = 0;
  Time timer;

  std::int64_t repeat = 1;

  // The rest act only on a controller that takes their events. First the packet size becomes `mss`.
  // Then, ahead of the application's packets, come `uncounted` packets and, if positive, a path MTU
  // `probe`.
  Bytes mss;
  std::int64_t uncounted = 0;
  std::int64_t probe = 0;
  // Between the sends and the ACK: the oldest packets are `discarded`, timers fire so many times
  // and, if positive, the `path` changes and its window is filled. `lost` takes the packets that
  // are out of the flight first, and the ACK takes the rest of them.
  std::int64_t discarded = 0;
  std::int64_t probe_timeouts = 0;
  std::int64_t timeouts = 0;
  std::int64_t path = 0;
  // How much of `rtt` the peer reports as its own delay.
  Time ack_delay;
  // Last, the newest lost packets but the `still_lost` newest are acknowledged `late`, so many.
  std::int64_t late = 0;
  std::int64_t still_lost = 0;

  // If positive, the ACK that ends an `outage` passes over its packets, and the timer declares them
  // lost (RFC 9002 §B.8).
  std::int64_t outage_by_timer = 0;

  friend bool operator==(const Step&, const Step&) = default;

  // Calls `visit` with the name of, and a pointer to, each member.
  static constexpr void for_each_member(auto&& visit) {
    visit("idle", &Step::idle);
    visit("outage", &Step::outage);
    visit("delay", &Step::delay);
    visit("packets", &Step::packets);
    visit("size", &Step::size);
    visit("spacing", &Step::spacing);
    visit("lost", &Step::lost);
    visit("held", &Step::held);
    visit("acked", &Step::acked);
    visit("rtt", &Step::rtt);
    visit("marked", &Step::marked);
    visit("expired", &Step::expired);
    visit("timer", &Step::timer);
    visit("repeat", &Step::repeat);
    visit("mss", &Step::mss);
    visit("uncounted", &Step::uncounted);
    visit("probe", &Step::probe);
    visit("discarded", &Step::discarded);
    visit("probe_timeouts", &Step::probe_timeouts);
    visit("timeouts", &Step::timeouts);
    visit("path", &Step::path);
    visit("ack_delay", &Step::ack_delay);
    visit("late", &Step::late);
    visit("still_lost", &Step::still_lost);
    visit("outage_by_timer", &Step::outage_by_timer);
  }
};

// What the world does, whatever the controller: first anything, then calm.
struct Schedule {
  Connection<> connection;
  std::vector<Step> steps;
  // The steps end early after this many events.
  std::int64_t max_events = 1'500;
  // Repeats, as `healed(calm)`, for as long as a property is waiting for a response.
  Step calm;
  // How much the second run of a two-run property lengthens a pause.
  Time stretch = 30_s;
  // If there is one, the run goes through it, for `max_events` at most, and has no steps or calm.
  Bottleneck bottleneck;
};

// `step`'s timing, with no loss, no pause and a sender that always has data.
[[nodiscard]] constexpr Step healed(const Step& step) {
  return {.delay = step.delay,
          .spacing = step.spacing,
          .acked = step.acked > 0 ? step.acked : all_packets,
          .rtt = step.rtt};
}

}  // namespace cubicheck
