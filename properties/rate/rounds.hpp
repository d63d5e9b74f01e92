#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "model/controller.hpp"

namespace cubicheck::rate {

// Bytes a second.
[[nodiscard]] inline double rate_of(Bytes bytes, Time time) {
  return static_cast<double>(bytes.value) * 1e6 / static_cast<double>(std::max(time, 1_us).value);
}

// "12.5 Mbit/s".
[[nodiscard]] std::string rate_text(double bytes_per_second);

// What one or more rounds in a row came to.
struct Rounds {
  std::int64_t count = 0;
  Time time;
  Bytes delivered;
  Bytes lost;
  // Each ACK's RTT, times the bytes that it covers.
  double rtt_by_bytes = 0;
  // After any event. With no pacing, the least is above the most.
  std::int64_t least_pacing = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_pacing = 0;

  [[nodiscard]] double delivery_rate() const { return rate_of(delivered, time); }
  [[nodiscard]] Time mean_rtt() const;
  [[nodiscard]] double lost_share() const;

  Rounds& operator+=(const Rounds& more);
};

// A round ends with the ACK of a packet that was sent after it began (draft-ietf-ccwg-bbr §5.5.1).
class RoundCounter {
 public:
  // Drops the round that is under way.
  void restart(Time now);
  // True if the event ends a round, which is then `latest`.
  bool observe(const Event& event, const Observation<>& seen);

  [[nodiscard]] const Rounds& latest() const { return latest_; }
  [[nodiscard]] Rounds so_far(Time now) const;

 private:
  Rounds latest_;
  Rounds open_;
  Time began_;
  PacketNumber next_number_ = 0;
  PacketNumber first_number_ = 0;
};

}  // namespace cubicheck::rate
