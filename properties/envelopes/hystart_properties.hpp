#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// How slow start may end without loss, and HyStart++ (RFC 9406).
[[nodiscard]] std::vector<Property> hystart_properties();

}  // namespace cubicheck
