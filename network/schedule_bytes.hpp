#pragma once

#include <cstdint>
#include <span>

#include "network/schedule.hpp"

namespace cubicheck {

// Every byte string is a legal schedule. Users keep corpora of these, so the meaning of a string
// is frozen: this is layout 1, and any later layout must open with a marker of its own.
[[nodiscard]] Schedule decode_schedule(std::span<const std::uint8_t> bytes);

}  // namespace cubicheck
