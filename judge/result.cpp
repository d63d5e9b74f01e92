#include "judge/result.hpp"

#include <algorithm>
#include <array>

namespace cubicheck {

Verdict Report::verdict() const {
  bool is_undecided = false;
  for (const std::vector<const Result*>& group : by_property()) {
    const Result& best = strongest(group);
    if (best.status == Status::violated) {
      if (is_gating(best.property)) {
        return Verdict::violated;
      }
      continue;
    }
    const bool has_unfinished_proof = std::any_of(group.begin(), group.end(), [](const Result* r) {
      return r->engine == engine::z3 && r->status == Status::inconclusive;
    });
    is_undecided |=
        has_unfinished_proof || (best.status == Status::inconclusive && is_gating(best.property));
  }
  return is_undecided ? Verdict::inconclusive : Verdict::holds;
}

std::vector<std::vector<const Result*>> Report::by_property() const {
  std::vector<std::vector<const Result*>> groups;
  for (const Result& result : results) {
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& others) {
      return others[0]->property.name == result.property.name;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&result);
  }
  return groups;
}

const Result& strongest(const std::vector<const Result*>& results) {
  const auto rank = [](const Result* result) {
    return std::pair{result->status == Status::violated ? -1 : static_cast<int>(result->status),
                     result->counterexample ? result->counterexample->event : 0};
  };
  return **std::min_element(results.begin(), results.end(),
                            [&](const Result* a, const Result* b) { return rank(a) < rank(b); });
}

std::string_view name_of(Status status) {
  constexpr std::array names{"proved", "violated", "nothing-found", "inconclusive",
                             "not-applicable"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"holds", "violated", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : "warning";
}

}  // namespace cubicheck
