#pragma once

#include "model/quiche/hystart.hpp"
#include "model/quiche/idle_rule.hpp"
#include "model/quiche/inputs.hpp"
#include "model/quiche/state.hpp"

// CUBIC (RFC 9438) as quiche runs it.
namespace cubicheck::cubic {

// The instant from which the curve's time is measured.
template <Numbers N>
[[nodiscard]] constexpr MaybeTime<N> origin(const State<N>& state) {
  return N::select(state.hystart.css_start.is_set, state.hystart.css_start, state.recovery_start);
}

// RFC 9438 §5.8: idle time must not count towards the curve.
template <Numbers N>
constexpr void end_idleness(const Config<N>& config, State<N>& state, const typename N::Time& now) {
  const auto shift = [&](MaybeTime<N>& time) {
    N::branch(time, time.is_set, [&] {
      time.value = evaluate<N>(config.variant.idle_rule,
                               {now, time.value, state.last_sent, state.last_ack, state.last_loss});
    });
  };
  shift(state.recovery_start);
  if (config.variant.shift_all_origins) {
    shift(state.prior.recovery_start);
    shift(state.hystart.css_start);
  }
}

// RFC 9438 §4.6 and §4.7. quiche scales cwnd rather than the flight size.
template <Numbers N>
constexpr void reduce(const Config<N>& config, State<N>& state) {
  const auto converges = N::real(state.cwnd) < state.w_max && config.variant.fast_convergence;
  state.w_max = N::select(converges, N::converged_w_max(state.cwnd), N::real(state.cwnd));
  state.cwnd = N::max(N::times_beta(state.cwnd), config.connection.minimum_window());
  state.ssthresh = state.cwnd;
  state.k = N::k(state.w_max, state.cwnd, config.connection.mss);
  state.avoidance_credit = N::times_beta(state.avoidance_credit);
  state.w_est = N::real(state.cwnd);
  state.alpha = alpha_cubic;
}

// RFC 9438 §4.9.2 wants evidence that the loss was spurious. quiche instead takes any congestion
// event in avoidance that lost under a fifth of the window, or a single packet, to be so.
template <Numbers N>
[[nodiscard]] constexpr typename N::Bool looks_spurious(const Config<N>& config,
                                                        const State<N>& state) {
  const auto few_were_lost = [&] {
    const typename N::Int fifth = N::packets_in(state.cwnd, config.connection.mss) / 5;
    return state.lost_since_prior < N::max(typename N::Int{2}, fifth);
  };
  return state.cwnd < state.prior.cwnd && state.prior.cwnd >= state.prior.ssthresh &&
         state.recovery_start.is_set && config.variant.rollback && few_were_lost();
}

template <Numbers N>
constexpr void roll_back(State<N>& state) {
  static_cast<Epoch<N>&>(state) = state.prior;
  state.rolled_back = true;
}

template <Numbers N>
constexpr void slow_start(const Config<N>& config, State<N>& state, const Ack<N>& ack) {
  state.slow_start_credit += ack.bytes;
  N::branch(state, state.slow_start_credit >= config.connection.mss, [&] {
    state.slow_start_credit -= config.connection.mss;
    state.cwnd += hystart::slow_start_step(config.connection, state.hystart);
  });
}

// RFC 9438 §4.10: avoidance that no congestion event began starts on the plateau.
template <Numbers N>
constexpr void start_curve_if_needed(State<N>& state, const typename N::Time& now) {
  const auto by_hystart = state.hystart.css_start.is_set;
  const auto has_no_origin = !by_hystart && !state.recovery_start.is_set;
  N::branch(state, has_no_origin || (by_hystart && state.w_max == 0.0), [&] {
    state.recovery_start = N::select(has_no_origin, MaybeTime<N>::of(now), state.recovery_start);
    state.w_max = N::real(state.cwnd);
    state.w_est = N::real(state.cwnd);
    state.k = 0.0;
    state.alpha = alpha_cubic;
  });
}

// RFC 9438 §4.2 to §4.5. Growth is saved up and paid out a packet at a time.
template <Numbers N>
constexpr void avoid_congestion(const Config<N>& config, State<N>& state, const Ack<N>& ack) {
  const typename N::Bytes& mss = config.connection.mss;
  start_curve_if_needed(state, ack.now);

  const auto t = N::max(typename N::Time{}, ack.now - origin(state).value);
  const auto w_cubic = N::w_cubic(state.k, state.w_max, t, ack.min_rtt, mss);
  state.w_est = N::next_w_est(state.w_est, state.alpha, ack.bytes, state.cwnd, mss);
  state.alpha = N::select(state.w_est >= state.w_max, typename N::Real{1.0}, state.alpha);

  const auto reno_friendly = [&] {
    state.avoidance_credit += N::max(typename N::Bytes{}, N::floor(state.w_est) - state.cwnd);
  };
  const auto concave_or_convex = [&] {
    const typename N::Real cwnd = N::real(state.cwnd);
    const auto target = N::min(N::max(w_cubic.next_rtt, cwnd), cwnd * 1.5);
    state.avoidance_credit += N::curve_increase(N::floor(target) - state.cwnd, state.cwnd, mss);
  };
  N::branch(state.avoidance_credit, w_cubic.current < state.w_est, reno_friendly,
            concave_or_convex);

  N::branch(state, state.avoidance_credit >= mss, [&] {
    state.avoidance_credit -= mss;
    state.cwnd += mss;
  });
}

}  // namespace cubicheck::cubic
