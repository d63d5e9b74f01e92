#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// The properties about what a loss, an ECN mark and persistent congestion do to the window.
[[nodiscard]] std::vector<Property> reduction_properties();

}  // namespace cubicheck
