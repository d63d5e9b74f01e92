#pragma once

#include <optional>

#include "network/trace.hpp"
#include "properties/property.hpp"

namespace cubicheck {

// `minimize`, for a schedule that was found while other properties were judged too. The calm lasts
// while any of them waits, so the one property of `criteria` may fail only in a calm that is longer
// than its own.
[[nodiscard]] std::optional<Trace> minimize_found(const Subject& subject, Controller& controller,
                                                  const Criteria& criteria,
                                                  const Schedule& schedule);

}  // namespace cubicheck
