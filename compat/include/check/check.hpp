#pragma once

#include "check/result.hpp"
#include "commands/check/options.hpp"
#include "fuzz/search.hpp"

namespace cubicheck {

// Runs the chosen engines, then minimizes, confirms, explains and saves what they find.
[[nodiscard]] Report check(const Subject& subject, const Criteria& criteria,
                           const CheckOptions& options);

// What a search for the one property of `criteria` amounts to, with any violation minimized,
// confirmed and explained, but not saved.
[[nodiscard]] Result result_of_search(const Subject& subject, const Criteria& criteria,
                                      std::string_view engine, std::uint64_t seed,
                                      const SearchResult& found);

}  // namespace cubicheck
