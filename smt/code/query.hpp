#pragma once

#include <set>

#include "smt/code/machine/stand_ins.hpp"
#include "smt/code/relaxation.hpp"
#include "smt/solver.hpp"

namespace cubicheck::smt::code {

// One question to the solver, of the relaxation of its formulas. Facts about stand-ins are added
// only once a model breaks them, as most questions need none.
class Query {
 public:
  // `usual` has the facts that earlier queries of the same formulas needed, and gains this one's.
  Query(Meter& meter, Relaxation& relaxation, const std::vector<Claim>& hypotheses,
        const std::vector<StandIns::Fact>& facts, std::set<std::size_t>& usual);

  // It holds too, but the facts that only it bears on are not near.
  void assume_in_passing(const Bool& formula) { add(formula.expr()); }
  // Returns a number by which to ask whether it was needed.
  std::size_t suppose(const Bool& formula);
  // A model of all that has been added. Throws Undecided.
  [[nodiscard]] std::optional<Model> solve();

  // Which facts to look among: the rough ones and those that have been needed before, those that
  // bear on the question, or all.
  enum class Reach : std::uint8_t { usual, near, all };
  // Adds the nearest that the model breaks. False if it adds none.
  bool refine(const Model& model, Reach reach);
  // The stand-ins of the facts that the model breaks.
  [[nodiscard]] std::vector<z3::expr> loose_in(const Model& model) const;
  // A model that meets this too, and those facts. Afterwards it can be asked something else, and
  // has what it learnt.
  [[nodiscard]] std::optional<Model> find(const Bool& formula, Reach reach,
                                          const Bool& in_passing = true);

  // Once there is no model.
  [[nodiscard]] bool needed(std::size_t supposition) const;

 private:
  void add(const z3::expr& formula);
  std::size_t add_switched(const z3::expr& formula);
  void find_near_facts();

  Solver solver_;
  Relaxation& relaxation_;
  std::unordered_set<unsigned> relaxed_;
  const std::vector<StandIns::Fact>& facts_;
  std::set<std::size_t>& usual_;
  z3::expr_vector switches_{TermScope::context()};
  // The supposition of the latest `find`.
  std::optional<unsigned> asked_;
  // Those of the question.
  Variables reached_;
  // Of the facts not yet added: those that bear on the question, by how many operations away, and
  // the rest.
  std::multimap<int, std::size_t> near_;
  std::vector<std::size_t> far_;
  // By supposition.
  std::map<std::size_t, std::size_t> added_;
};

}  // namespace cubicheck::smt::code
