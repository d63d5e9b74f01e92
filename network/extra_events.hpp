#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "model/event.hpp"
#include "network/schedule.hpp"

namespace cubicheck::network {

inline constexpr std::size_t extra_event_bytes = 8;

// The first two choices are of the clock and the ACK delay. Each later pair is of an event and its
// place. This tells whether the first of a pair adds anything for a controller with `features`.
[[nodiscard]] bool adds_event(std::uint8_t choice, Features features);

// Adds to a schedule such events of version 2 as a controller with `features` takes. Any `choices`
// are legal, and zeros add nothing. Users keep corpora of these, so their meaning is frozen.
void add_extra_events(Schedule& schedule, Features features,
                      std::span<const std::uint8_t, extra_event_bytes> choices);

}  // namespace cubicheck::network
