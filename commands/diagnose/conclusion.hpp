#pragma once

#include <optional>
#include <string>

#include "commands/diagnose/diagnosis.hpp"
#include "commands/diagnose/flow_credit.hpp"
#include "commands/diagnose/rounds.hpp"

namespace cubicheck::diagnose {

// What went one way. Of what was sent, the packets that carry only ACKs are left out.
struct Traffic {
  std::int64_t packets = 0;
  // 0 if the log has no sizes.
  Bytes bytes;
};

// How a path stood when the connection closed, or its log ended.
struct PathEnding {
  Time at;
  std::optional<Bytes> cwnd;
  // 0 if unknown.
  Time rtt;
  bool shows_flight = false;
  bool shows_frames = false;
  Traffic sent;
  Traffic received;
  // From when packets have been in flight with no ACK.
  std::optional<Time> unanswered_since;
  bool was_ever_answered = false;
  std::optional<StoppedStream> stopped_stream;
};

// Fills in the condition, its summary and the stall.
void conclude(const PathEnding& ending, const Rounds& rounds, Diagnosis& diagnosis);

// To three or four digits: "28 us", "10.3 ms", "2.951 s".
[[nodiscard]] std::string roughly(Time time);

}  // namespace cubicheck::diagnose
