#pragma once

#include "base/stopwatch.hpp"
#include "fuzz/search_options.hpp"
#include "network/schedule.hpp"
#include "properties/judge.hpp"

namespace cubicheck {

// What a search has shown about one property.
struct Tally {
  std::int64_t runs = 0;
  std::int64_t premise_met = 0;
  std::int64_t rounds_needed = 0;
  bool is_violated = false;
  // Up to the violation, or the end.
  double seconds = 0;

  // Whether this run is the first to violate the property.
  bool add(const Finding& finding, double now);
};

struct SearchResult {
  Tally tally;
  std::optional<Schedule> violation;
};

}  // namespace cubicheck
