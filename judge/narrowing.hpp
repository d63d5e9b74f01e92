#pragma once

#include "network/schedule.hpp"
#include "properties/property.hpp"

namespace cubicheck::judge {

// The nearest schedule in `world`.
[[nodiscard]] Schedule narrowed(Schedule schedule, const Narrowing& world);

}  // namespace cubicheck::judge
