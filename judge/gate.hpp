#pragma once

#include <span>

#include "judge/result.hpp"

// What decides an exit status. `Report::verdict` and JUnit both go by `effect_of`.
namespace cubicheck::judge {

enum class Effect : std::uint8_t {
  // It was judged, and does not stand in the way.
  passes,
  fails,
  // It had to be decided, and was not.
  leaves_open,
  none,
};

[[nodiscard]] Effect effect_of(const Report& report, const Result& result);
[[nodiscard]] Effect effect_of(const Report& report, const Check& check);

// Of several reports as one.
[[nodiscard]] Verdict verdict_of(std::span<const Verdict> verdicts);

// The reasons, if the verdict is inconclusive.
[[nodiscard]] std::vector<std::string> why_inconclusive(const Report& report);

}  // namespace cubicheck::judge
