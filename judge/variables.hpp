#pragma once

#include "judge/trace.hpp"

namespace cubicheck::judge {

// Runs the trace's events again to fill in its `variables`, which a search does not stop to read.
void add_variables(Controller& controller, Trace& trace);

}  // namespace cubicheck::judge
