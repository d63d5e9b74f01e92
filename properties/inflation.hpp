#pragma once

#include <cstdint>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

// Idleness buys no growth. This compares two runs that differ only in the length of a pause.
namespace cubicheck {

enum class Comparison : std::uint8_t { alike, violated, incomparable };

// A shorter pause could be the wait for a packet's ACK, which may count.
[[nodiscard]] constexpr bool ends_long_pause(const Transition<>& event) {
  return event.ends_idleness() && event.longest_wait > Time{} &&
         event.idle_time() > event.longest_wait;
}

// Once the longer pause has left the window smaller, its sender would send other packets.
[[nodiscard]] constexpr Comparison no_idle_inflation(const Parameters& /*parameters*/,
                                                     const Observation<>& shorter,
                                                     const Observation<>& longer) {
  if (longer.cwnd == shorter.cwnd) {
    return Comparison::alike;
  }
  return longer.cwnd > shorter.cwnd ? Comparison::violated : Comparison::incomparable;
}

}  // namespace cubicheck
