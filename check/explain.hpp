#pragma once

#include "check/result.hpp"
#include "properties/judge.hpp"

namespace cubicheck {

// Says why `trace`, which has its observations, violates `property` as `finding` reports.
[[nodiscard]] Counterexample explain(Controller& controller, Trace trace, const Property& property,
                                     const Parameters& parameters, const Finding& finding);

}  // namespace cubicheck
