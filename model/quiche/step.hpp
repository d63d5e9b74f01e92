#pragma once

#include "model/quiche/cubic.hpp"
#include "model/quiche/hystart.hpp"
#include "model/quiche/inputs.hpp"
#include "model/quiche/reno.hpp"
#include "model/quiche/state.hpp"

// The model's transition: what CUBIC and Reno share, and the choice between them.
namespace cubicheck {

// RFC 9002 §7.3.2.
template <Numbers N>
[[nodiscard]] constexpr typename N::Bool in_congestion_recovery(const State<N>& state,
                                                                const typename N::Time& sent_at) {
  return state.recovery_start.is_set && sent_at <= state.recovery_start.value;
}

template <Numbers N>
constexpr void advance(const Config<N>& config, State<N>& state, const Send<N>& send) {
  // RFC 9002 §7.8.
  state.app_limited = state.bytes_in_flight + send.bytes < state.cwnd;
  if (config.variant.algorithm == Algorithm::cubic) {
    N::branch(state, state.bytes_in_flight == typename N::Bytes{},
              [&] { cubic::end_idleness(config, state, send.now); });
  }
  N::branch(state.hystart, config.connection.hystart && state.cwnd < state.ssthresh,
            [&] { hystart::on_send(state.hystart, send); });
  state.last_sent = send.now;
  state.bytes_in_flight += send.bytes;
}

template <Numbers N>
constexpr void advance(const Config<N>& config, State<N>& state, const Loss<N>& loss) {
  N::branch(state, !in_congestion_recovery(state, loss.sent_at), [&] {
    if (config.variant.algorithm == Algorithm::cubic) {
      state.prior = static_cast<const Epoch<N>&>(state);
      state.lost_since_prior = 0;
      cubic::reduce(config, state);
    } else {
      reno::reduce(config, state);
    }
    state.recovery_start = MaybeTime<N>::of(loss.now);
    state.congestion_events = state.congestion_events + 1;
    state.rolled_back = false;
    hystart::on_congestion_event(state.hystart);
  });
  state.last_loss = loss.now;
  state.bytes_in_flight -= loss.bytes;
  state.lost_since_prior = state.lost_since_prior + loss.packets;
}

template <Numbers N>
constexpr void advance(const Config<N>& config, State<N>& state, const Ack<N>& ack) {
  const bool is_cubic = config.variant.algorithm == Algorithm::cubic;
  const auto slow_start = [&] {
    is_cubic ? cubic::slow_start(config, state, ack) : reno::slow_start(config, state);
    N::branch(state, config.connection.hystart, [&] { hystart::on_ack(state, ack); });
  };
  const auto avoid_congestion = [&] {
    is_cubic ? cubic::avoid_congestion(config, state, ack)
             : reno::avoid_congestion(config, state, ack);
  };
  const auto grow = [&] {
    N::branch(state, state.cwnd < state.ssthresh, slow_start, avoid_congestion);
  };
  const auto roll_back = [&] { cubic::roll_back(state); };

  state.last_ack = ack.now;
  state.bytes_in_flight -= ack.bytes;
  N::branch(state, !in_congestion_recovery(state, ack.sent_at) && !state.app_limited, [&] {
    is_cubic ? N::branch(state, cubic::looks_spurious(config, state), roll_back, grow) : grow();
  });
}

template <Numbers N>
constexpr void advance(const Config<N>& /*config*/, State<N>& state, Blocked /*blocked*/) {
  state.app_limited = false;
}

// The state after `input`. `advance` is the same, in place.
template <Numbers N, class Input>
[[nodiscard]] constexpr State<N> step(const Config<N>& config, State<N> state, const Input& input) {
  advance(config, state, input);
  return state;
}

}  // namespace cubicheck
