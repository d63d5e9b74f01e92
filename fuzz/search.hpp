#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "network/schedule.hpp"
#include "properties/monitor_set.hpp"

// What the two search engines share.
namespace cubicheck {

struct SearchOptions {
  std::uint64_t seed = 1;
  // The search ends at whichever comes first, or once every property is violated.
  double seconds = 3;
  std::int64_t max_runs = std::numeric_limits<std::int64_t>::max();
  // A folder of inputs that libFuzzer starts from and adds to.
  std::string corpus;
  // Called often, with the runs and the seconds so far.
  std::function<void(std::int64_t, double)> progress;
};

// What a search has shown about one property.
struct Tally {
  std::int64_t runs = 0;
  std::int64_t premise_met = 0;
  std::int64_t rounds_needed = 0;
  bool is_violated = false;
  // Up to the violation, or the end.
  double seconds = 0;

  // Whether this run is the first to violate the property.
  bool add(const RunResult& finding, double now) {
    if (is_violated) {
      return false;
    }
    ++runs;
    premise_met += finding.premise_met ? 1 : 0;
    rounds_needed = Concrete::max(rounds_needed, finding.rounds_needed);
    is_violated = finding.violation.has_value();
    seconds = now;
    return is_violated;
  }
};

// One for each property, in the criteria's order.
struct SearchResult {
  Tally tally;
  std::optional<Schedule> violation;
};

}  // namespace cubicheck
