#pragma once

#include <vector>

#include "properties/monitor.hpp"
#include "properties/property.hpp"

// The properties of pacing and of rate-based controllers. Sections are of draft-ietf-ccwg-bbr-07.
namespace cubicheck::rate {

// What a window and a rate may be at any one time.
[[nodiscard]] std::vector<Property> output_properties();
// What must come in the end: a full link, a short queue, another phase.
[[nodiscard]] std::vector<Property> response_properties();

// ACKs, even after events that the monitors of loss-based controllers cannot follow.
inline constexpr Occasions every_ack = occasion::ack | occasion::other;

// `property`, for rate-based controllers alone.
template <class Watcher>
[[nodiscard]] Property about_rates(Property property) {
  property.is_about_rates = true;
  return watched_by<Watcher>(std::move(property));
}

}  // namespace cubicheck::rate
