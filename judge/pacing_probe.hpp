#pragma once

#include "judge/design.hpp"

namespace cubicheck::judge {

// Adds to `measurement` whether a loss-based controller paces and, if so, its gains, the RTT that
// it divides by, and its largest burst.
void measure_pacing(Controller& controller, const Connection<>& connection,
                    Measurement& measurement);

}  // namespace cubicheck::judge
