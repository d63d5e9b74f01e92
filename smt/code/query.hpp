#pragma once

#include <set>

#include "smt/code/machine/stand_ins.hpp"
#include "smt/solver.hpp"

namespace cubicheck::smt::code {

// One question to the solver, with hypotheses that are added only as its models break them. Few
// facts of arithmetic matter to any one question, and all together they are slow.
class Query {
 public:
  // `usual` has the facts that earlier queries of the same formulas needed, and gains this one's.
  // Only facts within `depth` operations of the hypotheses are ever added.
  Query(Meter& meter, const std::vector<Claim>& hypotheses,
        const std::vector<StandIns::Fact>& facts, std::set<std::size_t>& usual, int depth);

  // One whose own arithmetic is never refined.
  void require(const Bool& formula) { solver_.add(formula.expr()); }
  // Returns a number by which to ask whether it was needed.
  std::size_t suppose(const Bool& formula);
  // A model of all that has been added. Throws Undecided.
  [[nodiscard]] std::optional<z3::model> solve();
  // Adds the usual facts that the model breaks or, failing those, any. False if it adds none.
  bool refine(const z3::model& model, bool tries_all = true);

  // Once there is no model.
  [[nodiscard]] bool needed(std::size_t supposition) const;
  // Whether the last model that it could not refine breaks a fact that is too deep.
  [[nodiscard]] bool is_approximate() const { return is_approximate_; }

 private:
  std::size_t add_switched(const z3::expr& formula);
  void find_near_facts();

  Solver solver_;
  const std::vector<StandIns::Fact>& facts_;
  std::set<std::size_t>& usual_;
  z3::expr_vector switches_{TermScope::context()};
  int depth_;
  Variables reached_;
  // The facts that may be added, by distance; those that may not; and those added, by switch.
  std::multimap<int, std::size_t> near_;
  std::vector<std::size_t> far_;
  std::map<std::size_t, std::size_t> added_;
  bool is_approximate_ = false;
};

}  // namespace cubicheck::smt::code
