#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>

#include "model/controller.hpp"
#include "network/simulator/rtt_estimator.hpp"

namespace cubicheck::network {

// A time between two losses that is persistent congestion whatever the RTT's variation, with the
// default max_ack_delay, if no RTT sample is over `max_rtt`.
[[nodiscard]] constexpr Time outage_duration(Time max_rtt) { return max_rtt * 15 + 100_ms; }

// Whether a loss amounts to persistent congestion (RFC 9002 §7.6). It does if two of its packets
// were sent after the path's first RTT sample and more than
//   3 * (smoothed_rtt + max(4 * rtt_variation, 1 ms) + max_ack_delay)
// apart, and every packet between them is lost too. As in §B.8, each loss is taken by itself.
class PersistentCongestion {
 public:
  // Of the ACK that declares a loss. It updates the RTT first (§A.7).
  struct RttSample {
    Time rtt;
    Time ack_delay;
  };

  explicit PersistentCongestion(const Connection<>& connection = {})
      : max_ack_delay_(connection.max_ack_delay) {}

  // Call it with every event. Sends may be left out.
  void note(const Event& event);

  // `lost` is ascending. A timer's loss has no `sample`.
  [[nodiscard]] bool is_shown_by(std::span<const Packet> lost,
                                 const std::optional<RttSample>& sample) const;
  // For a sender with an RTT estimate of its own.
  [[nodiscard]] bool is_shown_by(std::span<const Packet> lost, const RttEstimator& rtt) const;

  // How many of the oldest of `lost` can be declared lost together, so that sound stacks that
  // detect persistent congestion themselves all agree with `is_shown_by`. It is at least one.
  // Unless they `may_be_persistent`, they are also too few for that.
  [[nodiscard]] std::size_t undisputed(std::span<const Packet> lost,
                                       const std::optional<RttSample>& sample,
                                       bool may_be_persistent) const;

  [[nodiscard]] std::optional<Time> first_sample_at() const { return first_sample_at_; }

 private:
  enum class Reading : std::uint8_t { rfc, strictest };

  [[nodiscard]] RttEstimator rtt_with(const std::optional<RttSample>& sample) const;
  // The index of the first packet whose loss establishes it, or the size of `lost`.
  [[nodiscard]] std::size_t established_at(std::span<const Packet> lost, Time probe_timeout,
                                           Reading reading) const;
  [[nodiscard]] bool is_all_lost_between(PacketNumber first, PacketNumber last) const;

  Time max_ack_delay_;
  std::optional<RttEstimator> rtt_;
  std::optional<Time> first_sample_at_;
  PacketNumber largest_acked_ = -1;
  // Lost by events of their own: path MTU probes, and packets that were never in flight.
  std::set<PacketNumber> lost_apart_;
};

}  // namespace cubicheck::network
