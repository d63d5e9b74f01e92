#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "judge/trace.hpp"

namespace cubicheck {

// A trace as a table: a burst of sends is one row, and a repeating round is shown once, with a
// count. `marked` is an event to point at.
[[nodiscard]] std::string trace_table(const Trace& trace, std::optional<std::size_t> marked);

}  // namespace cubicheck
