#pragma once

#include <vector>

#include "fuzz/search.hpp"
#include "network/subject.hpp"

namespace cubicheck {

// Violations come back shrunk by RapidCheck, but not yet minimized.
[[nodiscard]] std::vector<SearchResult> search_with_rapidcheck(const Subject& subject,
                                                               const Criteria& criteria,
                                                               const SearchOptions& options);

}  // namespace cubicheck
