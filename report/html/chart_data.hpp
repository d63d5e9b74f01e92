#pragma once

#include <string>

#include "report/html/page.hpp"

// What page.js draws, as JSON that holds nothing but numbers. Times are in microseconds.
namespace cubicheck {

[[nodiscard]] std::string chart_data(Timeline timeline);
[[nodiscard]] std::string chart_data(const Spread& spread);

}  // namespace cubicheck
