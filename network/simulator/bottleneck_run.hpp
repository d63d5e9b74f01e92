#pragma once

#include "network/sender.hpp"
#include "network/simulator/scenario.hpp"

// Between the worlds of a search and the simulator's scenarios.
namespace cubicheck::network {

// Runs a schedule that has a bottleneck. Its last stage goes on while the listener is waiting.
void run_through_bottleneck(const Schedule& schedule, Controller& controller, Listener& listener);

// A scenario's path, as the properties of rate-based controllers need to know it.
[[nodiscard]] Bottleneck bottleneck_of(const Scenario& scenario);

}  // namespace cubicheck::network
