#pragma once

#include <cstdint>
#include <span>

#include "network/schedule.hpp"

namespace cubicheck::fuzz {

// More than any world takes.
inline constexpr std::size_t bottleneck_choices = 48;

// A world for a rate-based controller: a bottleneck, up to three upsets, and then calm. Each byte
// is one choice, any bytes are legal, and those that are missing follow from the others. A first
// byte of 0 makes a world with few packets to a round, as a slow subject needs.
[[nodiscard]] Schedule bottleneck_world(std::span<const std::uint8_t> bytes);

}  // namespace cubicheck::fuzz
