#pragma once

#include "model/controller.hpp"

namespace cubicheck::judge {

// Whether the controller measures the path. The probe is a link that loses nothing and then slows:
// a loss-based window only grows there, and a rate-based one stays near the BDP and comes down.
[[nodiscard]] bool follows_link(Controller& controller, const Connection<>& connection);

}  // namespace cubicheck::judge
