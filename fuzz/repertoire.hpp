#pragma once

#include <cstdint>
#include <random>
#include <span>

#include "model/controller.hpp"
#include "network/schedule.hpp"
#include "properties/property.hpp"

namespace cubicheck::fuzz {

// What a search draws beyond the schedules of version 1. By default, nothing.
struct Repertoire {
  Features features = 0;
  // Only a long slow start, with a rise in the RTT, shows all of HyStart++.
  bool has_hystart = false;

  // Starts a connection, to learn what the controller takes.
  [[nodiscard]] static Repertoire of(Controller& controller, const Criteria& criteria);

  // `random` is the repertoire's own, so that `schedule` is the same with and without it.
  [[nodiscard]] Schedule added_to(Schedule schedule, std::mt19937_64& random) const;
  // Layout 2 is layout 1, whose last bytes also choose the new events.
  [[nodiscard]] Schedule decoded(std::span<const std::uint8_t> bytes, int layout) const;
};

}  // namespace cubicheck::fuzz
