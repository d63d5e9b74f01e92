#pragma once

#include "judge/trace.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

// A trace that crossed a bottleneck, as a table of its stages, rounds and phases that fits a
// screen. It ends at `marked`, if there is one.
[[nodiscard]] report::Table round_table(const Trace& trace, std::optional<std::size_t> marked);

}  // namespace cubicheck::commands
