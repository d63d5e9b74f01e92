#pragma once

#include <string>

#include "report/plot_timeline.hpp"

namespace cubicheck {

// The window from time zero to `end`, with its losses, in about ten lines of ASCII.
[[nodiscard]] std::string window_plot(const Timeline& timeline, Time end);

}  // namespace cubicheck
