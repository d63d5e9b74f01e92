#pragma once

#include <algorithm>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

[[nodiscard]] constexpr double real_bytes(Bytes bytes) { return static_cast<double>(bytes.value); }
[[nodiscard]] constexpr double real_seconds(Time time) {
  return static_cast<double>(time.value) * 1e-6;
}

// What an ACK shows of the sender's use of its window (RFC 9002 §7.8). Stacks draw the line between
// use and underuse in different places, so there is a wide gap between the two here.
struct Use {
  // The window was full.
  bool is_saturated = false;
  // For two round trips, the flight has been under half of it and over three packets short.
  bool is_underused = false;
  // It was not full at this ACK or the last, or a pause, a timer or another such event came between
  // them.
  bool is_interrupted = false;
  // Nothing was in flight for an RTT or more.
  bool follows_pause = false;

  // The bytes for which growth is owed: fresh, sent with data to spare, and under the maximum.
  Bytes owed;
  bool is_all_owed = false;
  // The share of a round that is owed: in bytes, and as the design counts.
  double rounds_owed = 0;
  double rounds_counted = 0;
  // The most that it can count for, as some stacks take every packet to be full.
  double rounds_allowed = 0;

  // The time since the last ACK, and those parts of it with nothing in flight and a full window.
  Time elapsed;
  Time idle;
  Time full;
};

class Usage {
 public:
  void on_send(const Event& event, const Transition<>& transition);
  void on_congestion(const Transition<>& transition);
  // Any event that is not a send, an ACK or congestion.
  void on_other(const Event& event, const Transition<>& transition);
  // No growth is owed for an ACK that `is_exempt`.
  [[nodiscard]] Use on_ack(const Parameters& parameters, const Event& event,
                           const Transition<>& transition, bool is_exempt);

  // The largest flight of this round trip and the last, and of all.
  [[nodiscard]] Bytes recent_flight() const { return std::max(peak_flight_, last_peak_flight_); }
  [[nodiscard]] Bytes largest_flight() const { return largest_flight_; }
  [[nodiscard]] PacketNumber next_number() const { return next_number_; }
  [[nodiscard]] Time last_sent() const { return last_sent_; }
  // Whether ACKs have come close together for half of the least RTT, which ends the original
  // HyStart's slow start.
  [[nodiscard]] bool has_had_ack_train() const { return has_had_ack_train_; }
  [[nodiscard]] Time min_rtt() const { return min_rtt_; }
  [[nodiscard]] Time max_rtt() const { return max_rtt_; }

 private:
  void pass_time(const Transition<>& transition);
  void note_ack_train(const Parameters& parameters, Time now);
  void count_owed(const Parameters& parameters, const Event& event, const Transition<>& transition,
                  Use& use) const;

  // What is known so far of the next ACK.
  Use next_;
  bool last_send_filled_ = false;
  PacketNumber next_number_ = 0;
  PacketNumber backlogged_from_ = 0;
  PacketNumber round_end_ = 0;
  Bytes peak_flight_;
  Bytes last_peak_flight_;
  Bytes largest_flight_;
  Time min_rtt_ = max_time;
  Time max_rtt_;
  Time last_sent_;
  Time last_ack_ = Time{} - max_time;
  Time train_start_;
  bool has_had_ack_train_ = false;
};

// These are on the way of every send.
inline void Usage::pass_time(const Transition<>& transition) {
  next_.elapsed += transition.elapsed();
  next_.idle += transition.idle_time();
  if (!transition.before.is_idle() && transition.before.window_is_full()) {
    next_.full += transition.elapsed();
  }
}

inline void Usage::on_send(const Event& event, const Transition<>& transition) {
  pass_time(transition);
  next_number_ = event.packets.back().number + 1;
  last_sent_ = event.now;
  last_send_filled_ = transition.after.window_is_full();
  peak_flight_ = std::max(peak_flight_, event.bytes_in_flight);
  next_.follows_pause |= transition.idle_time() >= min_rtt_;
}

}  // namespace cubicheck
