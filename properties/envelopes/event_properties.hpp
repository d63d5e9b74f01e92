#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// About the events and answers of version 2, and about second runs that should change nothing.
[[nodiscard]] std::vector<Property> event_properties();

}  // namespace cubicheck
