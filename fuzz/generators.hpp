#pragma once

#include <rapidcheck/Gen.h>

#include "network/schedule.hpp"

namespace cubicheck {

// Schedules that favour corners: equal timestamps, tiny windows, empty flights, bursts of loss.
[[nodiscard]] rc::Gen<Schedule> schedules();

}  // namespace cubicheck
