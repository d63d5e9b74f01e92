#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// The properties about the shape of congestion avoidance.
[[nodiscard]] std::vector<Property> curve_properties();

}  // namespace cubicheck
