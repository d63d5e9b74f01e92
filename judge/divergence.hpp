#pragma once

#include <cstddef>

#include "model/units.hpp"

namespace cubicheck::judge {

// The first point at which two windows differ: two controllers', or a controller's and a log's.
// A replay's `Mismatch` is another thing: any value of a trace, at every line where it is wrong.
struct Divergence {
  // Up to and including the event that parts them: 0 if they start apart.
  std::size_t events = 0;
  Time at;
  Bytes cwnd;
  Bytes other_cwnd;
};

}  // namespace cubicheck::judge
