#pragma once

#include <vector>

#include "commands/check/check.hpp"

namespace cubicheck {

// Z3's results, with counterexamples minimized and explained, but not saved.
[[nodiscard]] std::vector<Result> prove_all(const judge::Subject& subject, const Criteria& criteria,
                                            const CheckOptions& options);

}  // namespace cubicheck
