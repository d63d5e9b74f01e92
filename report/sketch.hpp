#pragma once

#include <string>

#include "report/timeline.hpp"

namespace cubicheck::report {

// The window from time zero to `sketched_until`, with its losses, in about ten lines of ASCII.
[[nodiscard]] std::string sketch_of(const Timeline& timeline);

}  // namespace cubicheck::report
