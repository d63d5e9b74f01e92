#pragma once

#include "model/quiche/hystart.hpp"
#include "model/quiche/inputs.hpp"
#include "model/quiche/state.hpp"

// NewReno (RFC 9002 §7.3) as quiche runs it.
namespace cubicheck::reno {

template <Numbers N>
constexpr void reduce(const Config<N>& config, State<N>& state) {
  state.cwnd = N::max(state.cwnd / 2, config.connection.minimum_window());
  state.ssthresh = state.cwnd;
  state.avoidance_credit = state.cwnd / 2;
}

// quiche adds a full packet however small the acknowledged one was.
template <Numbers N>
constexpr void slow_start(const Config<N>& config, State<N>& state) {
  state.cwnd += hystart::slow_start_step(config.connection, state.hystart);
}

template <Numbers N>
constexpr void avoid_congestion(const Config<N>& config, State<N>& state, const Ack<N>& ack) {
  state.avoidance_credit += ack.bytes;
  N::branch(state, state.avoidance_credit >= state.cwnd, [&] {
    state.avoidance_credit -= state.cwnd;
    state.cwnd += config.connection.mss;
  });
}

}  // namespace cubicheck::reno
