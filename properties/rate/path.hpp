#pragma once

#include <algorithm>
#include <cmath>

#include "model/bottleneck.hpp"
#include "model/quiche/state.hpp"
#include "properties/rate/rounds.hpp"

namespace cubicheck::rate {

// BBR's floor (draft-ietf-ccwg-bbr §5.6.4.3).
inline constexpr std::int64_t pipe_packets = 4;
// §5.3.4.1.
inline constexpr Time probe_rtt_duration = 200_ms;
inline constexpr Time min_rtt_lifetime = 10_s;

// One stage of a bottleneck, in the terms that bounds are stated in.
struct Path {
  PathStage stage;
  Bytes mss;
  Bytes initial_window;
  Bytes queue;
  // By how much the receiver and the jitter can put an ACK off.
  Time ack_wait;

  [[nodiscard]] double link() const { return static_cast<double>(stage.rate); }
  [[nodiscard]] double bytes_in(Time time) const {
    return link() * static_cast<double>(time.value) / 1e6;
  }
  [[nodiscard]] Time time_for(Bytes bytes) const {
    return {std::llround(std::min(static_cast<double>(bytes.value) * 1e6 / link(), 1e15))};
  }

  // A round at the full rate, with as much in flight as a sender needs for that: the BDP, what it
  // sends while an ACK waits, a quantum of 1 ms (§5.6.3), and the floor. Its bytes are a *pipe*.
  [[nodiscard]] Time pipe_time() const {
    return stage.rtt + ack_wait + 1_ms + time_for(mss * pipe_packets);
  }
  [[nodiscard]] double pipe() const { return bytes_in(pipe_time()); }
  [[nodiscard]] double queued_pipes(const Rounds& rounds) const {
    return bytes_in(rounds.mean_rtt() - stage.rtt - ack_wait) / pipe();
  }
  // From the initial window to the pipe.
  [[nodiscard]] double doublings() const {
    return std::max(0.0, std::log2(pipe() / static_cast<double>(initial_window.value)));
  }

  // With longer rounds, a connection is seldom out of ProbeRTT.
  [[nodiscard]] bool is_brisk() const { return pipe_time() + time_for(initial_window) <= 1_s; }
  // A probe for bandwidth meets no loss before it has learned something.
  [[nodiscard]] bool is_roomy() const {
    return queue >= mss * 8 &&
           static_cast<double>(queue.value) >= bytes_in(stage.rtt / 2 + ack_wait * 2);
  }

  // Its ACKs come in bunches, only a few to a round.
  [[nodiscard]] bool holds_acks() const { return ack_wait * 9 > stage.rtt; }
  // They come as evenly as the link delivers, and a clock or a quantum of 1 ms is small beside the
  // RTT. So a sample of the rate is out by only a packet or two.
  [[nodiscard]] bool is_even() const { return ack_wait * 40 <= stage.rtt && stage.rtt >= 10_ms; }
  [[nodiscard]] double bdp_packets() const {
    return bytes_in(stage.rtt) / static_cast<double>(mss.value);
  }

  // What one ProbeRTT may cost: its own time, and the rounds to drain, wait and fill again.
  [[nodiscard]] Time probe_rtt_cost() const { return probe_rtt_duration + pipe_time() * 4; }
};

}  // namespace cubicheck::rate
