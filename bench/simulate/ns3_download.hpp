#pragma once

#include "network/simulator/scenario.hpp"

namespace cubicheck::bench {

// The scenario's transfer over ns-3's TCP CUBIC, with the same link, queue, packet size and first
// loss phase. Returns the simulated seconds that it took, or 0 if it did not finish.
[[nodiscard]] double ns3_download(const Scenario& scenario, std::uint64_t run);

}  // namespace cubicheck::bench
