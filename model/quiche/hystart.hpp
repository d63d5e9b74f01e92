#pragma once

#include "model/quiche/inputs.hpp"
#include "model/quiche/state.hpp"

// HyStart++ (RFC 9406 §4.2, with the constants of §4.3).
namespace cubicheck::hystart {

inline constexpr std::int64_t min_rtt_thresh_us = 4'000;
inline constexpr std::int64_t max_rtt_thresh_us = 16'000;
inline constexpr std::int64_t min_rtt_divisor = 8;
inline constexpr std::int64_t n_rtt_sample = 8;
inline constexpr std::int64_t css_growth_divisor = 4;
inline constexpr std::int64_t css_rounds = 5;

template <Numbers N>
constexpr void on_send(HyStart<N>& state, const Send<N>& send) {
  N::branch(state, !state.window_end.is_set, [&] {
    state.window_end = decltype(state.window_end)::of(send.packet_number);
    state.last_round_min_rtt = state.current_round_min_rtt;
    state.current_round_min_rtt = {infinity};
    state.rtt_sample_count = 0;
  });
}

template <Numbers N>
constexpr void on_congestion_event(HyStart<N>& state) {
  N::branch(state, state.css_start.is_set, [&] {
    state.css_start = {};
    state.window_end = {};
  });
}

// Both sides are scaled by the divisor, because quiche keeps the fraction of a microsecond.
template <Numbers N>
[[nodiscard]] constexpr typename N::Bool rtt_has_risen(const HyStart<N>& state) {
  using Time = typename N::Time;
  const Time& last = state.last_round_min_rtt;
  const Time threshold = N::min(N::max(last, Time{min_rtt_thresh_us * min_rtt_divisor}),
                                Time{max_rtt_thresh_us * min_rtt_divisor});
  return last < Time{infinity} &&
         (state.current_round_min_rtt - last) * min_rtt_divisor >= threshold;
}

template <Numbers N>
constexpr void sample_rtt(HyStart<N>& state, const Ack<N>& ack) {
  state.current_round_min_rtt = N::min(state.current_round_min_rtt, ack.latest_rtt);
  state.rtt_sample_count = state.rtt_sample_count + 1;

  const auto enter_css = [&] {
    N::branch(state, rtt_has_risen(state), [&] {
      state.css_baseline_min_rtt = state.current_round_min_rtt;
      state.css_start = MaybeTime<N>::of(ack.now);
    });
  };
  const auto resume_slow_start = [&] {
    state.rtt_sample_count = 0;
    N::branch(state, state.current_round_min_rtt < state.css_baseline_min_rtt, [&] {
      state.css_start = {};
      state.css_baseline_min_rtt = {infinity};
      state.css_rounds = 0;
    });
  };
  N::branch(state, state.rtt_sample_count >= n_rtt_sample,
            [&] { N::branch(state, state.css_start.is_set, resume_slow_start, enter_css); });
}

// When CSS runs out, quiche leaves `css_start` set and uses it as the curve's origin.
template <Numbers N>
constexpr void on_ack(State<N>& state, const Ack<N>& ack) {
  HyStart<N>& hystart = state.hystart;
  sample_rtt(hystart, ack);
  N::branch(state, hystart.window_end.is_set && ack.packet_number >= hystart.window_end.value, [&] {
    hystart.window_end = {};
    N::branch(state, hystart.css_start.is_set, [&] {
      hystart.css_rounds = hystart.css_rounds + 1;
      N::branch(state, hystart.css_rounds >= css_rounds, [&] {
        hystart.css_rounds = 0;
        state.ssthresh = state.cwnd;
      });
    });
  });
}

template <Numbers N>
[[nodiscard]] constexpr typename N::Bytes slow_start_step(const Connection<N>& connection,
                                                          const HyStart<N>& state) {
  return N::select(state.css_start.is_set, connection.mss / css_growth_divisor, connection.mss);
}

}  // namespace cubicheck::hystart
