#pragma once

#include <string_view>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

template <Numbers N>
struct MinimumWindow {
  static constexpr std::string_view name = "minimum-window";

  [[nodiscard]] constexpr Outcome<N> judge(const Parameters& parameters,
                                           const Transition<N>& event) const {
    return {true, event.after.seen.cwnd >= event.mss * parameters.minimum_packets};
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
    return event.after.seen.cwnd <= event.mss * parameters.minimum_packets;
  }

  [[nodiscard]] constexpr EscapesMinimum after(const Parameters& parameters,
                                               const Transition<N>& event) const {
    const Time now_busy =
        N::select(event.is_loss, Time{}, busy + event.elapsed() - event.idle_time());
    const auto grace_is_over = now_busy >= event.longest_wait * 2 && now_busy > Time{};
    const auto lacked_data = event.is_ack && !event.before.window_is_full();
    const auto is_stalled =
        counting && !event.is_loss && !lacked_data && at_minimum(parameters, event);
    const Bytes acked = N::select(event.is_ack, event.bytes_removed(), Bytes{});
    return {now_busy, !event.is_loss && (counting || grace_is_over),
            N::select(is_stalled, stalled + acked, Bytes{})};
  }

  // The premise is a calm at the minimum, whether or not the grace has yet run out: a sound
  // controller often leaves before it does.
  [[nodiscard]] constexpr Outcome<N> judge(const Parameters& parameters,
                                           const Transition<N>& event) const {
    const auto is_calm = event.is_ack && event.before.window_is_full() && busy > Time{};
    return {is_calm && at_minimum(parameters, event),
            stalled < event.mss * parameters.minimum_packets * parameters.rounds};
  }

  [[nodiscard]] constexpr typename N::Bool is_waiting(const Parameters& parameters,
                                                      const Transition<N>& event) const {
    return at_minimum(parameters, event);
  }

  // The least `rounds` with which the run so far would pass.
  [[nodiscard]] constexpr std::int64_t rounds_needed(const Parameters& parameters,
                                                     const Transition<N>& event) const {
    return stalled.value / (event.mss.value * parameters.minimum_packets) + 1;
  }

  static constexpr void fields(auto&& visit, auto&... monitor) {
    visit("busy", monitor.busy...);
    visit("counting", monitor.counting...);
    visit("stalled", monitor.stalled...);
  }
};

}  // namespace cubicheck
