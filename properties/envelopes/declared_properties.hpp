#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// About the optional algorithms that a profile may declare: HyStart++ and PRR.
[[nodiscard]] std::vector<Property> declared_properties();

}  // namespace cubicheck
