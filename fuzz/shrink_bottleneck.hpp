#pragma once

#include "fuzz/minimize.hpp"

namespace cubicheck::fuzz {

// `shrink_schedule` for a schedule with a bottleneck: fewer and shorter stages, a slower link, a
// plain receiver and round numbers.
[[nodiscard]] Schedule shrink_bottleneck(const Schedule& schedule,
                                         const FailureLength& fails_after);

}  // namespace cubicheck::fuzz
