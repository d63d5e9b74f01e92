#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

// Where a packet stands to the latest recovery period. It is unclear if sound controllers may
// disagree, as about one sent at the very instant of the loss.
enum class Age : std::uint8_t { stale, unclear, fresh };

// The latest congestion event, and the recovery period that it began.
struct Reduction {
  // Every sound controller takes it for a new congestion event.
  bool is_certain = false;
  // The window may be on its way to the reduced size, as under PRR (RFC 6937), rather than at it.
  bool is_gradual = false;
  // No fresh packet has been acknowledged since.
  bool is_open = false;
  bool by_ecn = false;
  Time at;
  Bytes before;
  Bytes after;
  Bytes flight_before;
  Bytes flight_after;
  // The least window since, and the packets acknowledged since that may have grown it.
  Bytes lowest;
  std::int64_t packets_acked = 0;
};

// What one event means to the recovery periods and to the sender's use of its window.
struct Reading {
  // Of the event's newest packet.
  Age age = Age::fresh;
  // A loss or an ECN mark that is not stale: `Tracker::reduction` is now about it.
  bool reduces = false;
  // The window is, or may be, at its minimum because of persistent congestion.
  bool collapses = false;
  // An ACK that surely ends a recovery period, or surely comes within one.
  bool ends_recovery = false;
  bool in_recovery = false;
  // An ACK at which the controller reports that a recovery period has just begun.
  bool starts_recovery = false;
  // An ACK that puts back the window from before the reduction.
  bool undoes = false;
  // An ACK that finds the window full, or far from it.
  bool is_saturated = false;
  bool is_underused = false;
  // An ACK that is not saturated, or that follows such an ACK, a long pause or a timer's loss.
  bool is_interrupted = false;
  // The bytes of an ACK for which growth is owed: fresh, and sent with data to spare.
  Bytes owed;
  // The share of a round for which an ACK must, and may, grow the window.
  double rounds_owed = 0;
  double rounds_allowed = 0;
};

// The bookkeeping that the monitors share. It is worked out from the events and the window, so it
// serves any controller. Of the rest that a controller shows, it reads only a recovery start that
// an ACK sets and the model's flag for a rollback.
class Tracker {
 public:
  void start(const Parameters& parameters, const Connection<>& connection, Bytes cwnd,
             Features features);
  void observe(const Event& event, const Transition<>& transition);

  [[nodiscard]] const Reading& reading() const { return reading_; }
  [[nodiscard]] const Reduction& reduction() const { return reduction_; }
  [[nodiscard]] bool has_reduced() const { return threshold_ < Bytes{infinity}; }
  // The slow start threshold is no higher than this.
  [[nodiscard]] Bytes threshold() const { return threshold_; }
  // The controller is surely in slow start while its window is below this.
  [[nodiscard]] Bytes slow_start_until() const {
    return std::min(slow_start_until_, slow_start_limit_);
  }
  // No Reno-friendly estimate, whatever its alpha, is above this.
  [[nodiscard]] double reno_ceiling() const { return reno_ceiling_; }
  // The largest minimum window that counts as a variation.
  [[nodiscard]] Bytes highest_floor() const { return highest_floor_; }
  [[nodiscard]] Bytes initial_window() const { return initial_window_; }
  // The largest flight of this round trip and the last.
  [[nodiscard]] Bytes recent_flight() const { return std::max(peak_flight_, last_peak_flight_); }
  [[nodiscard]] Time min_rtt() const { return min_rtt_; }
  [[nodiscard]] Time max_rtt() const { return max_rtt_; }
  // The time so far with packets in flight.
  [[nodiscard]] Time busy() const { return busy_; }
  // Whether `moment`'s window is the flight plus a small allowance, as under PRR.
  [[nodiscard]] bool follows_flight(const Moment<>& moment) const;

 private:
  void on_send(const Event& event, const Transition<>& transition);
  void on_congestion(const Event& event, const Transition<>& transition);
  void on_collapse(const Transition<>& transition, bool is_declared);
  void on_ack(const Event& event, const Transition<>& transition);
  void note_use(const Event& event, const Transition<>& transition);
  void note_new_boundary(const Transition<>& transition);
  void note_rtt(const Event& event);
  void note_undo(const Event& event, const Transition<>& transition);
  [[nodiscard]] Age age_of(PacketNumber number) const;
  [[nodiscard]] bool may_be_persistent(const Event& loss) const;

  static constexpr PacketNumber never = std::numeric_limits<PacketNumber>::max();

  Reading reading_;
  Reduction reduction_;
  Features features_ = 0;
  Bytes mss_;
  Bytes initial_window_;
  Bytes highest_floor_;
  Bytes maximum_;
  Bytes threshold_{infinity};
  Bytes slow_start_until_{infinity};
  Bytes slow_start_limit_;
  double reno_ceiling_ = 0;

  PacketNumber next_number_ = 0;
  PacketNumber stale_below_ = 0;
  PacketNumber fresh_from_ = 0;
  bool only_stale_acked_ = false;
  Time busy_;
  // In busy time, the latest that a sound controller's recovery boundary can be.
  Time boundary_;
  Time last_activity_;

  bool last_send_filled_ = false;
  bool was_interrupted_ = false;
  PacketNumber backlogged_from_ = 0;
  PacketNumber round_end_ = 0;
  Bytes peak_flight_;
  Bytes last_peak_flight_;
  Time min_rtt_ = max_time;
  Time max_rtt_;
};

[[nodiscard]] constexpr double real_bytes(Bytes bytes) { return static_cast<double>(bytes.value); }
[[nodiscard]] constexpr double real_seconds(Time time) {
  return static_cast<double>(time.value) * 1e-6;
}

}  // namespace cubicheck
