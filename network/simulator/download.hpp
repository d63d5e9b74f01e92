#pragma once

#include <optional>

#include "network/sender.hpp"
#include "network/simulator/link.hpp"

namespace cubicheck {

// Simulates one download. Returns when the receiver had every byte, or nothing if the timeout came
// first or the listener ended the run. Memory grows with the flight, not with the transfer.
std::optional<Time> download(const Scenario& scenario, const RunId& run, Controller& controller,
                             Listener& listener);

}  // namespace cubicheck
