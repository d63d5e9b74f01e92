#pragma once

#include <vector>

#include "properties/property.hpp"

namespace cubicheck {

// The pacer of a loss-based controller: too slow, too fast, and bursts (RFC 9002 §7.7).
[[nodiscard]] std::vector<Property> pacing_properties();

}  // namespace cubicheck
