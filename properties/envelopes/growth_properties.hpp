#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// The properties about when the window grows, and by how much.
[[nodiscard]] std::vector<Property> growth_properties();

}  // namespace cubicheck
