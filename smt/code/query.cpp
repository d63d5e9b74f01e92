#include "smt/code/query.hpp"

#include <algorithm>

namespace cubicheck::smt::code {

Query::Query(Meter& meter, const std::vector<Claim>& hypotheses,
             const std::vector<StandIns::Fact>& facts, std::set<std::size_t>& usual, int depth)
    : solver_(meter, Solver::Temper::hasty), facts_(facts), usual_(usual), depth_(depth) {
  solver_.add(hypotheses);
  for (const Claim& hypothesis : hypotheses) {
    reached_.collect(hypothesis.formula);
  }
  for (std::size_t i = 0; i < facts.size(); ++i) {
    facts[i].subject ? far_.push_back(i) : solver_.add(facts[i].claim.formula);
  }
}

std::size_t Query::add_switched(const z3::expr& formula) {
  switches_.push_back(Bool::variable("supposed." + std::to_string(switches_.size())).expr());
  solver_.add(z3::implies(switches_.back(), formula));
  return switches_.size() - 1;
}

std::size_t Query::suppose(const Bool& formula) {
  reached_.collect(formula.expr());
  return add_switched(formula.expr());
}

// A rounded operation counts as two on integers, being as slow.
void Query::find_near_facts() {
  Variables reached = reached_;
  std::multimap<int, z3::expr> ahead{{0, constant(true)}};
  while (!ahead.empty()) {
    const int distance = ahead.begin()->first;
    for (auto next = ahead.begin(); next != ahead.end() && next->first == distance;
         next = ahead.erase(next)) {
      reached.collect(next->second);
    }
    std::erase_if(far_, [&](std::size_t i) {
      const z3::expr& subject = facts_[i].subject.value();
      const int beyond = distance + (subject.is_real() ? 2 : 1);
      const bool is_near = reached.has(subject) && beyond <= depth_;
      if (is_near) {
        near_.emplace(beyond, i);
        ahead.emplace(beyond, facts_[i].claim.formula);
      }
      return is_near;
    });
  }
}

std::optional<z3::model> Query::solve() {
  std::optional<z3::model> model = solver_.find_with(switches_);
  for (const auto& [supposition, fact] : added_) {
    if (!model && needed(supposition)) {
      usual_.insert(fact);
    }
  }
  return model;
}

bool Query::refine(const z3::model& model, bool tries_all) {
  find_near_facts();
  const auto is_broken = [&](std::size_t i) { return !is_true(model, facts_[i].claim.formula); };
  const auto add = [&](const auto& is_wanted) {
    return std::erase_if(near_, [&](const std::pair<const int, std::size_t>& near) {
             return is_wanted(near.first, near.second) && is_broken(near.second) &&
                    added_.emplace(add_switched(facts_[near.second].claim.formula), near.second)
                        .second;
           }) > 0;
  };
  // Those that have been of use come first, and then the nearest.
  bool has_refined = add([&](int /*distance*/, std::size_t i) { return usual_.contains(i); });
  const int farthest = tries_all && !near_.empty() ? near_.rbegin()->first : 0;
  for (int most = 1; !has_refined && most <= farthest; ++most) {
    has_refined = add([&](int distance, std::size_t /*i*/) { return distance == most; });
  }
  is_approximate_ = !has_refined && std::ranges::any_of(far_, is_broken);
  return has_refined;
}

bool Query::needed(std::size_t supposition) const {
  return solver_.needed().has(switches_[static_cast<int>(supposition)]);
}

}  // namespace cubicheck::smt::code
