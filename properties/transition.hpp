#pragma once

#include "model/controller.hpp"
#include "properties/recovery.hpp"

namespace cubicheck {

// The connection between two events.
template <Numbers N = Concrete>
struct Moment {
  typename N::Time now{};
  typename N::Bytes bytes_in_flight{};
  typename N::Time oldest_sent_at{};
  typename N::Bool blocked{};
  Observation<N> seen;

  [[nodiscard]] constexpr typename N::Bool is_idle() const {
    return bytes_in_flight == typename N::Bytes{};
  }
  [[nodiscard]] constexpr typename N::Bool window_is_full() const {
    return bytes_in_flight >= seen.cwnd || blocked;
  }

  static constexpr void fields(auto&& visit, auto&... moment) {
    visit("now", moment.now...);
    visit("bytes_in_flight", moment.bytes_in_flight...);
    visit("oldest_sent_at", moment.oldest_sent_at...);
    visit("blocked", moment.blocked...);
    visit("seen", moment.seen...);
  }
};

// One event, as a monitor sees it.
template <Numbers N = Concrete>
struct Transition {
  typename N::Bool is_send{};
  typename N::Bool is_ack{};
  typename N::Bool is_loss{};
  typename N::Bool by_timer{};
  typename N::Bytes mss{};
  // The longest that any packet has spent in flight so far. Call `note_wait` to bring it up to
  // date.
  typename N::Time longest_wait{};
  Moment<N> before;
  Moment<N> after;
  // The loss is an ECN-CE mark.
  typename N::Bool is_mark{};
  // The loss is persistent congestion.
  typename N::Bool is_collapse{};
  // When the newest of the event's packets was sent, and their bytes if each were a full one.
  typename N::Time sent_at{};
  typename N::Bytes full_bytes{};
  // After the event. `Recovery::after` brings it up to date, once `note_wait` has been called.
  Recovery<N> recovery;

  [[nodiscard]] constexpr typename N::Time elapsed() const { return after.now - before.now; }
  [[nodiscard]] constexpr typename N::Bool ends_idleness() const {
    return is_send && before.is_idle();
  }
  // How long nothing had been in flight.
  [[nodiscard]] constexpr typename N::Time idle_time() const {
    return N::select(before.is_idle(), elapsed(), typename N::Time{});
  }
  // The bytes acknowledged or lost.
  [[nodiscard]] constexpr typename N::Bytes bytes_removed() const {
    return before.bytes_in_flight - after.bytes_in_flight;
  }

  constexpr void note_wait() {
    longest_wait = N::select(before.is_idle(), longest_wait,
                             N::max(longest_wait, after.now - before.oldest_sent_at));
  }
};

// A monitor's word on one event. Where the premise is not met, the conclusion means nothing.
template <Numbers N = Concrete>
struct Outcome {
  typename N::Bool premise{};
  typename N::Bool conclusion{};

  [[nodiscard]] constexpr typename N::Bool is_violation() const { return premise && !conclusion; }
};

}  // namespace cubicheck
