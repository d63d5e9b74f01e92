#pragma once

#include <cstdint>

namespace cubicheck::bench {

// How often this program has called `new`.
[[nodiscard]] std::int64_t allocations();

}  // namespace cubicheck::bench
