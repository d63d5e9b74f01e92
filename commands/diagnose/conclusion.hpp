#pragma once

#include <optional>
#include <string>

#include "commands/diagnose/diagnosis.hpp"
#include "commands/diagnose/rounds.hpp"

namespace cubicheck::diagnose {

// How a path stood at the end of its log.
struct PathEnding {
  std::optional<Bytes> cwnd;
  // 0 if unknown.
  Time rtt;
  bool shows_flight = false;
  // Without the packets that carry only ACKs.
  Bytes bytes_sent;
  Bytes bytes_received;
  // How long packets had been in flight with no ACK.
  Time unanswered_for;
};

// Fills in the condition, its summary and the stall.
void conclude(const PathEnding& ending, const Rounds& rounds, Diagnosis& diagnosis);

// To three or four digits: "28 us", "10.3 ms", "2.951 s".
[[nodiscard]] std::string roughly(Time time);

}  // namespace cubicheck::diagnose
