#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "network/history.hpp"
#include "properties/property.hpp"
#include "smt/subject.hpp"

namespace cubicheck::smt {

// A reachable state with nothing in flight, and the events that lead to it.
struct Waypoint {
  World<Concrete> world;
  History history;
  Memory memory;
};

// The start of a connection.
[[nodiscard]] Waypoint first_waypoint(Subject& subject);

// A solver cannot unroll the dozens of events that it takes to collapse a window or to end slow
// start. So it also starts from states that a fixed sample of runs has reached, one of each kind.
struct Survey {
  std::vector<Waypoint> waypoints;
  // The properties whose premise some run met, according to the monitors that search runs.
  std::set<std::string_view> premises_met;
};

[[nodiscard]] Survey survey(Subject& subject, const Criteria& criteria);

}  // namespace cubicheck::smt
