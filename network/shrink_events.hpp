#pragma once

#include <functional>
#include <optional>

#include "network/history.hpp"

namespace cubicheck::network {

// Runs these events. If they fail in the way that is sought: the run up to there, with its windows.
using FailingRun = std::function<std::optional<History>(const History& events)>;

// Shrinks a failing run without a schedule, by dropping packets and rounding the gaps between
// events, until `most_events` have been run. The result departs from a well-behaved sender no more
// often than the original does.
[[nodiscard]] History shrink_events(History failing, const FailingRun& run,
                                    std::size_t most_events);

}  // namespace cubicheck::network
