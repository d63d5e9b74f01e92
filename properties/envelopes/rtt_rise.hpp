#pragma once

#include <algorithm>
#include <array>

#include "properties/monitor.hpp"

namespace cubicheck {

// What the RTT samples of a slow start allow HyStart++ to do, and what they oblige it to do (RFC
// 9406 §4.2). Stacks draw the boundaries of rounds in different places, and may or may not take the
// peer's ACK delay off a sample, so all of this holds for any such choice.
class RttRise {
 public:
  // RFC 9406 §4.3's N_RTT_SAMPLE.
  static constexpr std::int64_t samples_a_round = 8;

  // An RTT, as the least and the most that a stack may take it for.
  struct Sample {
    Time low;
    Time high;
  };

  [[nodiscard]] static Sample sample_in(const Scene& scene) {
    const Time error{scene.parameters.clock_error_us()};
    const Event& ack = *scene.event;
    return {ack.latest_rtt - ack.more.ack_delay - error, ack.latest_rtt + error};
  }

  // The least RTT that counts as a rise from `rtt` (RFC 9406 §4.2 and §4.3). A stack may round the
  // threshold by a twentieth.
  [[nodiscard]] static Sample risen_from(Time rtt) {
    const Time threshold = std::clamp(rtt / 8, 4_ms, 16_ms);
    return {rtt + threshold - threshold / 20, rtt + threshold + threshold / 20};
  }

  void on_ack(const Scene& scene) {
    const Sample sample = sample_in(scene);
    // A stack that skips the samples of an unused window has rounds that are not ours. The first
    // sample is no matter, since it can only begin a round.
    is_regular_ &= scene.reading().use.is_saturated || least_ == max_time;
    note_bunch(scene);
    if (scene.event->packets.back().number >= round_end_) {
      round_end_ = scene.tracker.usage().next_number();
      std::rotate(rounds_.begin(), rounds_.end() - 1, rounds_.end());
      rounds_[0] = none;
    }
    base_ = std::min(is_regular_ ? extremes().low : least_, sample.low);
    earlier_high_ = has_filled_ ? extremes().high : Time{};
    has_filled_ |= scene.reading().use.is_saturated;
    // A stack that counts a sample for each packet has its eight soonest. One fewer allows for an
    // ACK that it counts in two rounds.
    const bool is_high = sample.high >= risen_from(base_).low;
    high_packets_ = is_high ? high_packets_ + scene.packets : 0;
    may_have_risen_ |= high_packets_ >= samples_a_round - 1 || (is_high && !is_regular_);
    rounds_[0] = {std::min(rounds_[0].low, sample.low), std::max(rounds_[0].high, sample.high)};
    least_ = std::min(least_, sample.low);
  }

  [[nodiscard]] bool is_regular() const { return is_regular_; }
  // Whether a stack may have seen a rise by now.
  [[nodiscard]] bool may_have_risen() const { return may_have_risen_; }
  // The least that a stack's last round can have had as its least RTT.
  [[nodiscard]] Time base() const { return base_; }
  // The highest sample of the latest rounds, before the latest ACK. 0 until one has found a full
  // window.
  [[nodiscard]] Time earlier_high() const { return earlier_high_; }
  [[nodiscard]] Time least() const { return least_; }

 private:
  static constexpr Sample none{max_time, {}};

  // Where much of a flight is acknowledged at one instant, the next leaves at one instant too. A
  // stack that marks its rounds by the clock then has rounds of any length.
  void note_bunch(const Scene& scene) {
    if (scene.now() > bunch_at_ + Time{scene.parameters.clock_error_us()}) {
      bunch_at_ = scene.now();
      bunch_ = {};
    }
    bunch_ += scene.event->bytes();
    is_regular_ &= bunch_ * 3 <= scene.before();
  }

  [[nodiscard]] Sample extremes() const {
    return {std::min({rounds_[0].low, rounds_[1].low, rounds_[2].low}),
            std::max({rounds_[0].high, rounds_[1].high, rounds_[2].high})};
  }

  // The extremes of this round and the two before, which cover any stack's present and last.
  std::array<Sample, 3> rounds_{none, none, none};
  PacketNumber round_end_ = 0;
  Time bunch_at_;
  Bytes bunch_;
  bool has_filled_ = false;
  bool is_regular_ = true;
  bool may_have_risen_ = false;
  std::int64_t high_packets_ = 0;
  Time base_ = max_time;
  Time least_ = max_time;
  Time earlier_high_;
};

}  // namespace cubicheck
