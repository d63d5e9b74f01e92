#pragma once

#include <cstdint>
#include <functional>

namespace cubicheck::bench {

// The most heap that `work` held at once on this thread.
[[nodiscard]] std::int64_t peak_heap_bytes(const std::function<void()>& work);

}  // namespace cubicheck::bench
