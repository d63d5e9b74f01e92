#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/divergence.hpp"
#include "judge/result.hpp"

// What a log shows of one connection. Times run from its trace's first event.
namespace cubicheck::diagnose {

// A stall is a window of at most so many packets, kept full for so many round trips without loss.
inline constexpr std::int64_t stall_packets = 4;
inline constexpr std::int64_t stall_rounds = 20;

// What held the sender back.
enum class Condition : std::uint8_t {
  stalled,
  // The log cannot say.
  unknown,
  losing,
  flow_control_limited,
  application_limited,
  window_limited,
  receiving,
};

// Not a `judge::Pinned`: a log shows neither the stack's minimum nor exactly when it had data, so
// this is measured in round trips, with gaps allowed.
struct LoggedStall {
  enum class End : std::uint8_t { log, growth, loss, unused };

  std::optional<Time> last_loss;
  Time from;
  Time until;
  End end = End::log;
  // The largest during the stall.
  Bytes cwnd;
  std::int64_t rounds = 0;
  Time rtt;
  std::int64_t state_flips = 0;
  // There and back: the median of the latest cycles.
  std::optional<Time> flip_period;
  Bytes delivered;
  // The connection's largest window, against which the cost is measured.
  Bytes best_cwnd;

  [[nodiscard]] Time duration() const { return until - from; }
  [[nodiscard]] double bytes_per_second() const;
  [[nodiscard]] double best_bytes_per_second() const;
  [[nodiscard]] double bytes_forgone() const;
};

struct Candidate {
  // An idle rule, or "reno".
  std::string_view name;
  ModelOptions model;
  bool hystart = false;
  // Of its window from the logged one, in the rebuilt trace. Unset if it explains the whole log.
  std::optional<judge::Divergence> divergence;
};

struct Cause {
  // Empty if the log could not be replayed.
  std::vector<Candidate> candidates;
  // Up to the last divergence, if every candidate has one.
  std::size_t events = 0;

  [[nodiscard]] std::vector<std::string_view> explaining() const;
};

struct LogFinding {
  // A property's name, "stall" or "frozen-window".
  std::string_view name;
  Severity severity = Severity::error;
  Time at;
  std::string message;
};

struct WindowPoint {
  Time at;
  Bytes cwnd;
  std::optional<Bytes> ssthresh;
  std::optional<Bytes> bytes_in_flight;
  bool follows_loss = false;
  bool is_in_recovery = false;
};

struct Diagnosis {
  std::string file;
  // Among the file's connections, from 1.
  std::size_t index = 0;
  std::string vantage_point;

  // Over all its paths.
  std::int64_t packets_sent = 0;
  std::int64_t packets_lost = 0;
  std::int64_t losses_inferred = 0;
  std::optional<Bytes> min_cwnd;
  std::optional<Bytes> max_cwnd;
  Time duration;
  std::size_t paths = 0;
  // Far more came in than went out.
  bool is_receiver = false;

  // The rest is of its worst path, but for the findings.
  std::int64_t path = 0;
  Condition condition = Condition::unknown;
  // Why, in a sentence or two.
  std::string summary;
  // The longest.
  std::optional<LoggedStall> stall;
  std::vector<LogFinding> findings;
  Cause cause;
  // These two only on request.
  std::optional<Trace> trace;
  std::vector<WindowPoint> plot;
};

// Stalls first, the longest in front; then other errors, warnings, and so on.
[[nodiscard]] bool is_worse(const Diagnosis& a, const Diagnosis& b);

[[nodiscard]] std::string_view name_of(Condition condition);

}  // namespace cubicheck::diagnose
