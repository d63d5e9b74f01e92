#pragma once

#include <algorithm>
#include <limits>

#include "properties/parameters.hpp"
#include "properties/rate/rounds.hpp"

// What the pacer of a loss-based controller goes by, and what it lets go. The properties judge by
// these, and the probe measures by them, so the two cannot disagree.
namespace cubicheck::pacing {

// The least and the most of some values. With none, `low` is above `high`.
struct Span {
  double low = std::numeric_limits<double>::infinity();
  double high = 0;

  [[nodiscard]] Span with(Span more) const {
    return {std::min(low, more.low), std::max(high, more.high)};
  }
  [[nodiscard]] Span with(double value) const { return with({value, value}); }
};

// RFC 9002 §7.7 asks for a gain that is "small, but at least 1". Stacks use up to 2, and in slow
// start a little more than the doubling needs.
inline constexpr Span avoidance_gains{1, 2};
inline constexpr double highest_gain = 3;
// No design paces slow start more gently than what follows it.
[[nodiscard]] constexpr Span slow_start_gains(const Parameters& design) {
  return {std::clamp(design.pacing_gain, 1.0, highest_gain), highest_gain};
}
// The initial window of RFC 9002 §7.2, which a stack may keep as its burst whatever its own is.
inline constexpr std::int64_t usual_burst_packets = 10;
// A rate so many times above the formula's is not meant to space packets at all.
inline constexpr double unpaced_factor = 10;

// The values that a pacing rate may have been worked out from. A stack may do that only on an ACK,
// and before it takes that ACK in, so they reach back to the ACK before the latest.
class Inputs {
 public:
  struct Recent {
    Span gain;
    Span window;
    // In microseconds.
    Span smoothed_rtt;
    Span min_rtt;
    Span latest_rtt;

    [[nodiscard]] Span rtt(PacesBy kind) const;
    // What the formula gives, in bytes a second, with RTTs from a clock of this `tick`.
    [[nodiscard]] Span rate(PacesBy kind, Time tick) const;
    [[nodiscard]] Recent with(const Recent& more) const;
  };

  // Unless the rate `follows_each_ack`, they reach back by rounds instead.
  void observe(const Event& event, const Observation<>& seen, Span gain, bool follows_each_ack);

  // As they are after the latest event.
  [[nodiscard]] const Recent& present() const { return now_; }
  [[nodiscard]] Recent recent() const { return earlier_.with(later_); }
  // None of them is from before the first sample of the RTT.
  [[nodiscard]] bool has_rtt() const { return periods_ >= 2; }

 private:
  void sample(const Event& ack);

  // With no sample, stacks assume anything up to TCP's first timeout (RFC 6298 §2).
  static constexpr Span assumed_rtt{0, 1e6};

  Recent now_{{}, {}, assumed_rtt, assumed_rtt, assumed_rtt};
  Recent earlier_;
  Recent later_;
  rate::RoundCounter rounds_;
  std::int64_t periods_ = 0;
  // RFC 9002 §5.3, without and with the peer's delay taken off. 0 before the first sample.
  double smoothed_ = 0;
  double adjusted_ = 0;
};

// A leaky bucket, which fills with what the controller allows to be sent and drains at the highest
// rate that any pacer has.
class Bursts {
 public:
  void observe(const Event& event, const Observation<>& seen);

  // Stacks do not pace before they have an RTT, or on a path that is short beside their timers.
  // One that says that it is unpaced leaves bursts to the rest of its stack.
  [[nodiscard]] bool is_judged() const;
  // What is in the bucket, less what a timer that fires late must make up for.
  [[nodiscard]] double excess() const;
  // When the bucket was last empty, and what has been sent since.
  [[nodiscard]] Time began() const { return began_; }
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] double level() const { return level_; }
  [[nodiscard]] Time least_rtt() const;

 private:
  [[nodiscard]] bool was_allowed(const Event& send) const;

  Inputs inputs_;
  Observation<> before_;
  // Bytes a microsecond.
  double drain_ = 0;
  double level_ = 0;
  Time began_;
  Bytes bytes_;
  Packet latest_;
};

}  // namespace cubicheck::pacing
