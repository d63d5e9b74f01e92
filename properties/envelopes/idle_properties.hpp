#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// The properties about idleness, the recovery boundary and the minimum window.
[[nodiscard]] std::vector<Property> idle_properties();

}  // namespace cubicheck
