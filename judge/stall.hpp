#pragma once

#include <optional>

#include "judge/result.hpp"

namespace cubicheck::judge {

// Runs the first `events` of the trace, then repeats their last round until the window grows, the
// state repeats or a limit is reached. Nothing if the window is not at its minimum by then.
[[nodiscard]] std::optional<Stall> follow_stall(Controller& controller, const Trace& trace,
                                                std::size_t events, const Parameters& parameters);

}  // namespace cubicheck::judge
