#pragma once

#include <string>

#include "commands/selection.hpp"

namespace cubicheck::campaign {

// What tells one build of a user's controller from another, since the same words may start either:
// a checksum of its files, and of its answers in a few fixed runs, which covers what those load.
[[nodiscard]] std::string build_of(const commands::Case& judged);

}  // namespace cubicheck::campaign
