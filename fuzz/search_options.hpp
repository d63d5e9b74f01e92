#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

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

}  // namespace cubicheck
