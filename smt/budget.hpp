#pragma once

#include <cstdint>
#include <optional>

namespace cubicheck::smt {

inline constexpr std::int64_t default_work = 150'000'000;
// For a user's code, when no search waits beside the proofs.
inline constexpr std::int64_t work_for_code = 4 * default_work;

// For all the properties of one call together.
struct Budget {
  // In Z3's own units, which one version of it counts alike on every machine.
  std::int64_t work = default_work;
  // A clock as well, which gives up that promise.
  std::optional<double> seconds;
};

}  // namespace cubicheck::smt
