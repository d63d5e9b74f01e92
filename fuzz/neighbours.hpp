#pragma once

#include <random>

#include "network/schedule.hpp"

namespace cubicheck::fuzz {

// `schedule` with a few small changes: another pace, packet size, count or length.
[[nodiscard]] Schedule neighbour_of(Schedule schedule, std::mt19937_64& random);

}  // namespace cubicheck::fuzz
