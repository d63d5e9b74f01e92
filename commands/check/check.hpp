#pragma once

#include "commands/check/options.hpp"
#include "commands/selection.hpp"
#include "judge/result.hpp"

namespace cubicheck::commands {

// Runs the chosen engines, then minimizes, confirms, explains and saves what they find.
[[nodiscard]] Report check(const Case& judged, const CheckOptions& options);

// Throws std::logic_error if a search has violated what was proved: one of the two is wrong.
void require_agreement(const Report& report);

}  // namespace cubicheck::commands
