#pragma once

#include "model/controller.hpp"
#include "properties/property.hpp"

namespace cubicheck::judge {

// Whether the controller measures the path. The probe is a link that loses nothing and then slows:
// a loss-based window only grows there, and a rate-based one stays near the BDP and comes down.
[[nodiscard]] bool follows_link(Controller& controller, const Connection<>& connection);

// Finds out whether a rate-based controller shows the parts of ProbeBW. Adds a note to the design
// if it does not react to heavy loss, or to the ECN marks that it asks for: no bound on a lone flow
// shows that, and an adapter that drops them is the likely cause.
void measure_rate_design(Controller& controller, Criteria& criteria);

}  // namespace cubicheck::judge
