#include "network/shrinking.hpp"

#include <algorithm>

namespace cubicheck {

int awkwardness(Time time, Time plain) {
  if (time == plain) {
    return 0;
  }
  int zeros = 0;
  std::int64_t digits = time.value;
  for (; digits > 0 && digits % 10 == 0; digits /= 10) {
    ++zeros;
  }
  int score = (zeros >= 3 ? zeros - 2 : 23 - zeros) + (digits > 1 ? 10 : 0);
  for (; digits >= 10; digits /= 10) {
    score += 40;
  }
  return score;
}

std::vector<Time> rounder_than(Time time, Time plain) {
  std::vector<Time> times{plain, 1_ms, 10_ms, 100_ms, 1_s};
  for (std::int64_t unit = 10; unit <= time.value * 10; unit *= 10) {
    const Time below{time.value / unit * unit};
    times.push_back(below);
    times.push_back(below + Time{unit});
  }
  const auto rank = [&](Time t) { return std::pair{awkwardness(t, plain), t.value}; };
  std::erase_if(times, [&](Time t) {
    return (t == Time{} && plain != t) || rank(t).first >= rank(time).first;
  });
  std::sort(times.begin(), times.end(), [&](Time a, Time b) { return rank(a) < rank(b); });
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

}  // namespace cubicheck
