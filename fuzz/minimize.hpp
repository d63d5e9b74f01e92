#pragma once

#include <functional>
#include <optional>

#include "judge/trace.hpp"
#include "properties/property.hpp"

namespace cubicheck {

// How long a schedule takes to fail, in any measure, or nothing if it does not.
using FailureLength = std::function<std::optional<std::size_t>(const Schedule&)>;

// Shrinks a failing schedule until no step can be dropped and no time can be made rounder.
[[nodiscard]] Schedule shrink_schedule(const Schedule& schedule, const FailureLength& fails_after);

// The shrunk counterexample to the one property of `criteria`, or nothing if there is no violation.
[[nodiscard]] std::optional<Trace> minimize(const judge::Subject& subject, Controller& controller,
                                            const Criteria& criteria, const Schedule& schedule);
// The same from a trace, with or without a schedule. The result has one if any can be found.
[[nodiscard]] std::optional<Trace> minimize(const judge::Subject& subject, Controller& controller,
                                            const Criteria& criteria, const Trace& trace);

}  // namespace cubicheck
