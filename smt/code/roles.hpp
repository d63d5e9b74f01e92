#pragma once

#include <map>
#include <set>

#include "model/event.hpp"
#include "smt/code/machine/integer.hpp"

namespace cubicheck::smt::code {

// What a cell seems to hold. It only chooses what the cell is compared with: no proof rests on it.
struct Role {
  // As a time, it is `offset` and this many of its own units for each microsecond.
  struct Clock {
    std::int64_t units = 1;
    std::int64_t microseconds = 1;
    Wide offset = 0;

    friend auto operator<=>(const Clock&, const Clock&) = default;
  };

  std::optional<Clock> clock;
  bool may_be_packet_number = true;
};

// A cell is a time if it is often set to the time of an event, in some unit and from some origin.
class RoleFinder {
 public:
  explicit RoleFinder(std::int64_t tick_us) : tick_us_(tick_us) {}

  // The cell has just changed to this.
  void note(long double value, const Event& event, PacketNumber next_number);
  [[nodiscard]] Role role() const;

 private:
  std::int64_t tick_us_;
  int changes_ = 0;
  bool may_be_packet_number_ = true;
  // For each clock, the different values that it would explain.
  std::map<Role::Clock, std::set<long double>> explained_;
};

}  // namespace cubicheck::smt::code
