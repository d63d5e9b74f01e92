#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "network/history.hpp"
#include "smt/world.hpp"

namespace cubicheck::smt {

// A reachable state with nothing in flight, and the events that lead to it.
struct Waypoint {
  World<Concrete> world;
  History history;
};

// A solver cannot unroll the dozens of events that it takes to collapse a window or to end slow
// start. So it also starts from states that a fixed sample of runs has reached, one of each kind.
struct Survey {
  std::vector<Waypoint> waypoints;
  // The properties whose premise some run met.
  std::set<std::string_view> premises_met;
};

[[nodiscard]] Survey survey(const Variant& variant, const Parameters& parameters);

}  // namespace cubicheck::smt
