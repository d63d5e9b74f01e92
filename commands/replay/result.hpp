#pragma once

#include "judge/result.hpp"

namespace cubicheck {

struct Mismatch {
  Expectation expected;
  std::optional<std::int64_t> actual;
  std::size_t line = 0;
};

struct Replay {
  enum class Mode : std::uint8_t {
    // The trace's own subject: its events, with their `expect` values checked.
    as_recorded,
    // Another subject, in the world that the trace's schedule describes.
    closed_loop,
    // Another subject and no schedule: the recorded events, whatever the window allows.
    open_loop,
  };

  std::string path;
  Mode mode = Mode::as_recorded;
  // What happened, with the observations.
  Trace trace;
  std::size_t values_checked = 0;
  std::vector<Mismatch> mismatches;
  // The `expect` values are one of its checks.
  Report report;

  [[nodiscard]] Verdict verdict() const { return report.verdict(); }
};

}  // namespace cubicheck
