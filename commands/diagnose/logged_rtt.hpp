#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "formats/qlog/record.hpp"

namespace cubicheck::diagnose {

// The RTT of a log that has no ACK ranges to measure it by. quinn has logged it in seconds and
// picoquic in microseconds, so the unit is the one that fits the time that a flight takes to drain.
class LoggedRtt {
 public:
  // True if it has a new sample. The first value may be a mere default.
  [[nodiscard]] bool on_metrics(const qlog::Metrics& metrics);
  // `left` has left the flight since the last call.
  void on_flight(Time now, Bytes left, Bytes in_flight);

  // 0 if unknown.
  [[nodiscard]] Time smoothed() const { return scaled(smoothed_ ? smoothed_ : latest_); }
  [[nodiscard]] Time least() const { return scaled(least_); }

 private:
  static constexpr std::array scales{1.0, 1e3, 1e-3};

  [[nodiscard]] Time scaled(std::optional<double> logged) const;
  void vote(Time drained_in);

  std::optional<double> smoothed_;
  std::optional<double> latest_;
  std::optional<double> least_;
  // What is left of the flight that there was at `since_`.
  Bytes undrained_;
  Time since_;
  std::array<std::int64_t, scales.size()> votes_{};
};

}  // namespace cubicheck::diagnose
