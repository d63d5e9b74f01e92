#pragma once

#include <vector>

#include "properties/monitor.hpp"
#include "properties/property.hpp"

// The properties of rate-based controllers. Sections are of draft-ietf-ccwg-bbr-07.
namespace cubicheck::rate {

// What a window and a rate may be at any one time.
[[nodiscard]] std::vector<Property> output_properties();
// What must come in the end: a full link, a short queue, another phase.
[[nodiscard]] std::vector<Property> response_properties();
// How often and how hard it probes for bandwidth, and how long its phases last at the least.
[[nodiscard]] std::vector<Property> probing_properties();

// Every watcher here sees the events of version 2, among which is a new path.
inline constexpr Occasions every_ack = occasion::ack | occasion::other;
inline constexpr Occasions all_but_plain_sends = occasion::notable | occasion::other;

// A new path is judged as a new connection (RFC 9000 §9.4).
template <class Watcher>
struct OnEachPath : Watcher {
  Outcome<> observe(const Scene& scene) {
    if (scene.kind == EventKind::path) {
      *this = {};
    }
    return Watcher::observe(scene);
  }
};

// `property`, for rate-based controllers alone.
template <class Watcher>
[[nodiscard]] Property about_rates(Property property) {
  property.is_about_rates = true;
  return watched_by<OnEachPath<Watcher>>(std::move(property));
}

}  // namespace cubicheck::rate
