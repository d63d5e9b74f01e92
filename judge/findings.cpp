#include "judge/findings.hpp"

#include <algorithm>
#include <tuple>

namespace cubicheck::judge {

bool is_graver(const Result& a, const Result& b) {
  // A stall is the harm; a broken invariant on the way to it is only a symptom.
  const auto rank = [](const Result& result) {
    const std::optional<Counterexample>& found = result.counterexample;
    return std::tuple{!result.property.excuse.empty(), result.property.severity,
                      !(found && found->stall)};
  };
  return rank(a) < rank(b);
}

std::vector<Finding> findings_among(std::vector<const Result*> violated) {
  std::stable_sort(violated.begin(), violated.end(),
                   [](const Result* a, const Result* b) { return is_graver(*a, *b); });
  std::vector<Finding> findings;
  findings.reserve(violated.size());
  for (const Result* result : violated) {
    findings.push_back({result});
  }
  return findings;
}

std::vector<Finding> findings_of(const Report& report) {
  std::vector<const Result*> violated;
  for (const std::vector<const Result*>& group : report.by_property()) {
    if (const Result& best = strongest(group); best.status == Status::violated) {
      violated.push_back(&best);
    }
  }
  return findings_among(violated);
}

}  // namespace cubicheck::judge
