#pragma once

#include "commands/check/check.hpp"

namespace cubicheck::commands {

// Tells, of each violation in `report`, which is `now`'s, whether it is new or `old` has it too,
// and adds what only `old` has as fixed. A new one gets a counterexample that `old` passes.
void set_against(Report& report, const Case& now, const Case& old, const CheckOptions& options);

}  // namespace cubicheck::commands
