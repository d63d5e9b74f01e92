#pragma once

#include "check/replay.hpp"
#include "check/result.hpp"
#include "report/style.hpp"

// Results for a person.
namespace cubicheck {

[[nodiscard]] std::string to_text(const Report& report, const Style& style);
[[nodiscard]] std::string to_text(const Replay& replay, const Style& style);
// Several subjects as one matrix.
[[nodiscard]] std::string to_text(const std::vector<Report>& reports, const Style& style);

// A violation: its trace if `with_trace`, its explanation, and the command that reproduces it.
[[nodiscard]] std::string violation_text(const Result& result, const Style& style, bool with_trace);
// "error", "warning" or "waived".
[[nodiscard]] std::string_view standing_of(const Property& property);
// Indented lines with the reason that a profile gives for the property. Empty if there is none.
[[nodiscard]] std::string excuse_text(const Property& property);
// What a status rests on, in a few words: the budget, the reason, the length of the trace.
[[nodiscard]] std::string detail_of(const Result& result);
[[nodiscard]] std::string mismatch_text(const Replay& replay, const Mismatch& mismatch);

}  // namespace cubicheck
