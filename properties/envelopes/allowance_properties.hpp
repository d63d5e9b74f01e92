#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// What a controller lets out beside its window: `can_send`, and PRR (RFC 9937).
[[nodiscard]] std::vector<Property> allowance_properties();

}  // namespace cubicheck
