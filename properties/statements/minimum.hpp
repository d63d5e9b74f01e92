#pragma once

#include <string_view>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

template <Numbers N>
struct MinimumWindow {
  static constexpr std::string_view name = "minimum-window";

  // RFC 9438 §4.6 lets ECN marks take the window down to one packet. Once a packet has waited, a
  // window under the minimum is one that a mark left there: any other has been reported.
  [[nodiscard]] constexpr Outcome<N> judge(const Parameters& parameters,
                                           const Transition<N>& event) const {
    const typename N::Bytes minimum = event.mss * parameters.minimum_packets;
    const auto was_marked =
        event.before.seen.cwnd < minimum && event.longest_wait > typename N::Time{};
    const typename N::Bytes& window = event.after.seen.cwnd;
    // RFC 9937's window is the flight and an allowance, however small those are.
    const auto follows_flight = event.recovery.may_be_open && typename N::Bool{parameters.prr} &&
                                window >= event.after.bytes_in_flight &&
                                window > typename N::Bytes{};
    return {true, window >= minimum || follows_flight ||
                      ((event.is_mark || was_marked) && window >= event.mss)};
  }
};

// Once loss has stopped, a sender that always has data leaves the minimum window in time.
template <Numbers N>
struct EscapesMinimum {
  static constexpr std::string_view name = "escapes-minimum";
  using Time = typename N::Time;
  using Bytes = typename N::Bytes;

  // Time with packets in flight since the last loss.
  Time busy{};
  // The grace of twice the longest wait is over.
  typename N::Bool counting{};
  // Acknowledged since then with the window full and at its minimum.
  Bytes stalled{};

  [[nodiscard]] static constexpr typename N::Bool at_minimum(const Parameters& parameters,
                                                             const Transition<N>& event) {
    return event.after.seen.cwnd <= event.mss * parameters.lowest_packets();
  }

  [[nodiscard]] constexpr EscapesMinimum after(const Parameters& parameters,
                                               const Transition<N>& event) const {
    const Time now_busy =
        N::select(event.is_loss, Time{}, busy + event.elapsed() - event.idle_time());
    const Time grace = (event.longest_wait + Time{parameters.clock_error_us()}) * 2;
    const auto grace_is_over = now_busy >= grace && now_busy > Time{};
    const auto lacked_data = event.is_ack && !event.before.window_is_full();
    const auto is_stalled =
        counting && !event.is_loss && !lacked_data && at_minimum(parameters, event);
    const Bytes acked = N::select(event.is_ack, event.bytes_removed(), Bytes{});
    return {now_busy, !event.is_loss && (counting || grace_is_over),
            N::select(is_stalled, stalled + acked, Bytes{})};
  }

  // The premise is a calm at the minimum that outlasts the grace, or that the window then leaves.
  [[nodiscard]] constexpr Outcome<N> judge(const Parameters& parameters,
                                           const Transition<N>& event) const {
    const Bytes minimum = event.mss * parameters.lowest_packets();
    const auto is_calm = event.is_ack && event.before.window_is_full() && busy > Time{};
    const auto stays = at_minimum(parameters, event);
    const auto leaves = !stays && event.before.seen.cwnd <= minimum;
    return {is_calm && ((stays && counting) || leaves), stalled < minimum * parameters.rounds};
  }

  [[nodiscard]] constexpr typename N::Bool is_waiting(const Parameters& parameters,
                                                      const Transition<N>& event) const {
    return at_minimum(parameters, event);
  }

  // The least `rounds` with which the run so far would pass.
  [[nodiscard]] constexpr std::int64_t rounds_needed(const Parameters& parameters,
                                                     const Transition<N>& event) const {
    return stalled.value / (event.mss.value * parameters.lowest_packets()) + 1;
  }

  static constexpr void fields(auto&& visit, auto&... monitor) {
    visit("busy", monitor.busy...);
    visit("counting", monitor.counting...);
    visit("stalled", monitor.stalled...);
  }
};

}  // namespace cubicheck
