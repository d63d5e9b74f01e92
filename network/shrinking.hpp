#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "model/units.hpp"

// What shrinking a schedule and shrinking a recording share.
namespace cubicheck {

// How hard a time is to read: 0 for `plain`, then by significant digits. Whole milliseconds beat
// fractions, and short times beat long ones.
[[nodiscard]] int awkwardness(Time time, Time plain);

// Times less awkward than `time`, the least awkward first.
[[nodiscard]] std::vector<Time> rounder_than(Time time, Time plain);

// Offers ever smaller ranges of a sequence to `try_drop(from, to)`, from the back. `size()` is its
// current length.
template <class Size, class TryDrop>
bool drop_ranges(const Size& size, const TryDrop& try_drop) {
  bool dropped = false;
  for (std::size_t length = size(); length > 0; length = length == 1 ? 0 : (length + 1) / 2) {
    for (std::size_t to = size(); to > 0;) {
      const std::size_t from = to - std::min(to, length);
      dropped |= try_drop(from, to);
      to = std::min(from, size());
    }
  }
  return dropped;
}

}  // namespace cubicheck
