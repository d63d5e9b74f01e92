#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
  Report report;

  [[nodiscard]] Verdict verdict() const {
    return mismatches.empty() ? report.verdict() : Verdict::violated;
  }
};

// Runs `stored`, which was read from `path`, against `subject`.
[[nodiscard]] Replay replay(const Trace& stored, const std::string& path,
                            const judge::Subject& subject, const Criteria& criteria);

// Shrinks `stored` for the property that it names if that is violated, else for the gravest that
// is. Throws InputError if none is.
[[nodiscard]] Result minimize_trace(const Trace& stored, const std::string& path,
                                    const judge::Subject& subject, const Criteria& criteria);

// Shrinks a violation of the one property of `criteria`, replays the result on the subject and
// explains it. Nothing if the violation does not recur.
[[nodiscard]] std::optional<Counterexample> minimize_and_confirm(const judge::Subject& subject,
                                                                 const Criteria& criteria,
                                                                 const Schedule& violation);
[[nodiscard]] std::optional<Counterexample> minimize_and_confirm(const judge::Subject& subject,
                                                                 const Criteria& criteria,
                                                                 const Trace& violation);

}  // namespace cubicheck
