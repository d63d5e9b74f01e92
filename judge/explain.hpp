#pragma once

#include "judge/result.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::judge {

// Says why `trace`, which has its observations, violates `property` as `finding` reports.
[[nodiscard]] Counterexample explain(Controller& controller, Trace trace, const Property& property,
                                     const Parameters& parameters, const RunResult& finding);

}  // namespace cubicheck::judge
