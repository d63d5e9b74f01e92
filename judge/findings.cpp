#include "judge/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace cubicheck::judge {
namespace {

bool is_error(const Result& result) { return result.property.severity == Severity::error; }

// What is accepted absorbs nothing and hides nowhere, and an old fault is not a new one.
bool may_share_a_cause(const Result& a, const Result& b) {
  return a.property.excuse.empty() && b.property.excuse.empty() && a.change == b.change;
}

// Sorts violations, gravest first, into causes. Each cause is led by its gravest violation.
class Grouping {
 public:
  explicit Grouping(const std::vector<const Result*>& violated)
      : violated_(violated), leaders_(violated.size()) {
    std::iota(leaders_.begin(), leaders_.end(), std::size_t{0});
    for (std::size_t i = 0; i < violated.size(); ++i) {
      places_.emplace(key_of(violated[i]->property), i);
      for (std::size_t graver = 0; graver < i; ++graver) {
        const std::string_view topic = violated[i]->property.topic;
        if (!topic.empty() && topic == violated[graver]->property.topic &&
            may_share_a_cause(*violated[i], *violated[graver])) {
          join(i, graver);
        }
      }
    }
    for (std::size_t i = 0; i < violated.size(); ++i) {
      for (const std::size_t root : roots_of(i)) {
        // A warning may be a symptom of two errors, but does not make them one.
        if (is_error(*violated[i]) || !is_of_an_error(i) || !is_of_an_error(root)) {
          join(i, root);
        }
      }
    }
  }

  [[nodiscard]] std::size_t leader_of(std::size_t i) const {
    while (leaders_[i] != i) {
      i = leaders_[i];
    }
    return i;
  }

  // The earliest violations in the trace of `i`. An error is not put down to a mere warning, which
  // the trace may not need, and nothing to what is wrong before any event.
  [[nodiscard]] std::vector<std::size_t> roots_of(std::size_t i) const {
    const std::optional<Counterexample>& found = violated_[i]->counterexample;
    if (!found) {
      return {};
    }
    std::map<std::pair<bool, std::size_t>, std::vector<std::size_t>> by_rank;
    for (const auto& [key, event] : found->trace.violations) {
      const auto place = places_.find(key);
      if (place != places_.end() && event <= found->event &&
          may_share_a_cause(*violated_[i], *violated_[place->second]) &&
          (event > 0 || is_error(*violated_[place->second]))) {
        by_rank[{!is_view_of_an_error(place->second), event}].push_back(place->second);
      }
    }
    return by_rank.empty() ? std::vector<std::size_t>{} : by_rank.begin()->second;
  }

 private:
  void join(std::size_t a, std::size_t b) {
    const auto [graver, lesser] = std::minmax({leader_of(a), leader_of(b)});
    leaders_[lesser] = graver;
  }

  [[nodiscard]] bool is_of_an_error(std::size_t i) const {
    return is_error(*violated_[leader_of(i)]);
  }

  [[nodiscard]] bool is_view_of_an_error(std::size_t i) const {
    const std::string_view topic = violated_[i]->property.topic;
    return std::any_of(violated_.begin(), violated_.end(), [&](const Result* other) {
      return is_error(*other) &&
             (other == violated_[i] || (!topic.empty() && other->property.topic == topic));
    });
  }

  const std::vector<const Result*>& violated_;
  std::vector<std::size_t> leaders_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

std::map<std::string, std::size_t> violations_in(const Criteria& criteria,
                                                 const std::vector<RunResult>& results) {
  std::map<std::string, std::size_t> violations;
  for (std::size_t i = 0; i < criteria.properties.size(); ++i) {
    if (results[i].violation) {
      violations[key_of(criteria.properties[i])] = *results[i].violation;
    }
  }
  return violations;
}

bool is_graver(const Result& a, const Result& b) {
  // A stall is the harm; a broken invariant on the way to it is only a symptom.
  const auto rank = [](const Result& result) {
    const std::optional<Counterexample>& found = result.counterexample;
    return std::tuple{result.change.value_or(Change::is_new), !result.property.excuse.empty(),
                      result.property.severity, !(found && found->stall),
                      found ? found->event : SIZE_MAX};
  };
  return rank(a) < rank(b);
}

std::vector<Finding> findings_among(std::vector<const Result*> violated) {
  std::stable_sort(violated.begin(), violated.end(),
                   [](const Result* a, const Result* b) { return is_graver(*a, *b); });
  const Grouping grouping{violated};
  std::vector<Finding> findings;
  std::vector<std::size_t> places(violated.size());
  for (std::size_t i = 0; i < violated.size(); ++i) {
    if (const std::size_t leader = grouping.leader_of(i); leader != i) {
      findings[places[leader]].also.push_back(violated[i]);
      continue;
    }
    places[i] = findings.size();
    const std::vector<std::size_t> roots = grouping.roots_of(i);
    const bool starts_earlier = !roots.empty() && std::count(roots.begin(), roots.end(), i) == 0;
    findings.push_back(
        {violated[i],
         {},
         starts_earlier ? violated[*std::min_element(roots.begin(), roots.end())] : nullptr});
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

std::vector<Finding> cures_of(const Report& report) {
  std::vector<const Result*> fixed;
  fixed.reserve(report.fixed.size());
  for (const Result& result : report.fixed) {
    fixed.push_back(&result);
  }
  return findings_among(fixed);
}

std::vector<const Result*> unused_excuses(const Report& report) {
  // An entry for a property covers its far form too, which is not an entry of its own.
  const auto is_used = [&](const Property& excused) {
    return std::any_of(report.results.begin(), report.results.end(), [&](const Result& result) {
      const Property& property = result.property;
      // One fault may need an entry for each of several properties.
      const bool is_same_fault =
          excused.known_when.value_or(0) != 0 && property.excuse == excused.excuse;
      return result.status == Status::violated && property.known_when == excused.known_when &&
             (property.name == excused.name || property.far_form_of == excused.name ||
              is_same_fault);
    });
  };
  const auto is_covered = [&](const Property& far) {
    return std::any_of(report.results.begin(), report.results.end(), [&](const Result& result) {
      return result.property.name == far.far_form_of && result.property.excuse == far.excuse;
    });
  };
  std::vector<const Result*> unused;
  for (const std::vector<const Result*>& group : report.by_property()) {
    // One trace or scenario is no search.
    const Result& best = strongest(group);
    if (!best.property.excuse.empty() && best.engine != engine::replay &&
        best.engine != engine::simulate && !is_used(best.property) && !is_covered(best.property)) {
      unused.push_back(&best);
    }
  }
  return unused;
}

}  // namespace cubicheck::judge
