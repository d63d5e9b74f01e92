#pragma once

#include <cstdint>
#include <span>

#include "model/event.hpp"
#include "network/schedule.hpp"

// An episode is something that happens part-way through a world with a bottleneck: a spell of ECN
// marks or reordering, an outage, a new path, and so on. Users keep corpora of the choices that
// make them, so their meaning is frozen.
namespace cubicheck::fuzz {

inline constexpr std::size_t most_episodes = 3;

// The first two choices are of the clock and the timer. Each episode then takes eight, of which
// this one picks its kind.
[[nodiscard]] constexpr std::size_t kind_of_episode(std::size_t episode) { return 2 + 8 * episode; }
inline constexpr std::size_t episode_choices = kind_of_episode(most_episodes);

// Whether that choice makes an episode which a controller with `features` would notice.
[[nodiscard]] bool adds_episode(std::uint8_t kind, Features features);

// Any `choices` are legal, and zeros add nothing. The last stage stays calm.
[[nodiscard]] Schedule with_episodes(Schedule world,
                                     std::span<const std::uint8_t, episode_choices> choices);

}  // namespace cubicheck::fuzz
