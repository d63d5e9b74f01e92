#pragma once

#include "commands/check/check.hpp"

namespace cubicheck::commands {

// Z3's results, with counterexamples minimized and explained, but not saved.
[[nodiscard]] std::vector<Result> prove_all(const Case& judged, const CheckOptions& options);

}  // namespace cubicheck::commands
