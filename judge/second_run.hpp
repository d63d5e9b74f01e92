#pragma once

#include "judge/trace.hpp"

namespace cubicheck::judge {

// The events of `trace`, `by` later from the one at `from` on, and with no observations.
[[nodiscard]] Trace delayed(const Trace& trace, std::size_t from, Time by);

// The run that `trace` is compared with, if it has a longer pause or a later clock.
[[nodiscard]] std::optional<Trace> second_run_of(Controller& controller, const Trace& trace);

}  // namespace cubicheck::judge
