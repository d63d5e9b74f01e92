#pragma once

#include <rapidcheck/Gen.h>

#include <vector>

#include "network/schedule.hpp"

namespace cubicheck::fuzz {

struct Generator {
  rc::Gen<Schedule> schedules;
  // Its share of a search's events, and about how many one run takes.
  double weight = 1;
  double usual_events = 0;
  // Its slow starts may end without loss.
  bool has_rising_delay = false;
};

// Those that `schedules` mixes, one for each kind of situation.
[[nodiscard]] std::vector<Generator> generators();

}  // namespace cubicheck::fuzz
