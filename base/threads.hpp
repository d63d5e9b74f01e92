#pragma once

#include <cstdint>
#include <future>
#include <vector>

namespace cubicheck {

// Calls `first` on this thread, and `others` on as many more as make `threads`. It waits for all,
// and then throws what the first of them threw.
void side_by_side(std::int64_t threads, const auto& first, const auto& others) {
  std::vector<std::future<void>> helpers;
  for (std::int64_t i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async, others));
  }
  first();
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

}  // namespace cubicheck
