#pragma once

#include "model/controller.hpp"
#include "properties/property.hpp"

namespace cubicheck::judge {

// Whether the controller measures the path. The probe is a link that loses nothing and then slows:
// a loss-based window only grows there, and a rate-based one stays near the BDP and comes down.
[[nodiscard]] bool follows_link(Controller& controller, const Connection<>& connection);

// Adds a note to the design if a rate-based controller does not react to heavy loss, or to the ECN
// marks that it asks for. No bound on a lone flow shows that, and an adapter that drops them is the
// likely cause.
void note_ignored_signals(Controller& controller, Criteria& criteria);

}  // namespace cubicheck::judge
