#pragma once

#include <vector>

#include "judge/result.hpp"

namespace cubicheck::judge {

// One cause, however many properties it breaks. Grouping changes no verdict.
struct Finding {
  // The gravest violation, whose trace is shown.
  const Result* harm = nullptr;
  // The rest.
  std::vector<const Result*> also;
};

// `violated` are results with that status. Errors come first, and what is excused last.
[[nodiscard]] std::vector<Finding> findings_among(std::vector<const Result*> violated);
// From the strongest result of each property.
[[nodiscard]] std::vector<Finding> findings_of(const Report& report);

// Whether `a` is the one to show of two violations.
[[nodiscard]] bool is_graver(const Result& a, const Result& b);

}  // namespace cubicheck::judge
