#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// Taking back a reduction that proves spurious (RFC 9438 §4.9).
[[nodiscard]] std::vector<Property> undo_properties();

}  // namespace cubicheck
