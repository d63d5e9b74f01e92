#pragma once

#include <vector>

#include "fuzz/search.hpp"
#include "judge/subject.hpp"

namespace cubicheck {

// Offers generated schedules until the budget is spent or `try_one` returns false. Returns how
// many.
std::int64_t try_schedules(const SearchOptions& options,
                           const std::function<bool(const Schedule&)>& try_one);

// Violations come back shrunk by RapidCheck, but not yet minimized.
[[nodiscard]] std::vector<SearchResult> search_with_rapidcheck(const judge::Subject& subject,
                                                               const Criteria& criteria,
                                                               const SearchOptions& options);

}  // namespace cubicheck
