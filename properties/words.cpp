#include "properties/words.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace cubicheck {

std::string to_string(Time time) {
  const std::int64_t size = std::abs(time.value);
  const auto value = static_cast<double>(time.value);
  if (size == 0 || (size >= 1'000 && size < 1'000'000)) {
    return fmt::format("{} ms", value / 1e3);
  }
  return size < 1'000 ? fmt::format("{} us", time.value) : fmt::format("{} s", value / 1e6);
}

}  // namespace cubicheck
