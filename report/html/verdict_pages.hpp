#pragma once

#include <vector>

#include "commands/replay/replay.hpp"
#include "judge/result.hpp"
#include "report/html/page.hpp"

// The pages of `check`, `replay` and `compare`.
namespace cubicheck {

[[nodiscard]] Page page_of(const Report& report);
[[nodiscard]] Page page_of(const Replay& replay);
// `subjects` are those of `reports`. Each is run in the world of each counterexample.
[[nodiscard]] Page page_of(const std::vector<Report>& reports,
                           const std::vector<judge::Subject>& subjects);

}  // namespace cubicheck
