#include "smt/solver.hpp"

#include <algorithm>

namespace cubicheck::smt {

namespace {

// In Z3's own units of work, so that the outcome does not depend on the machine's speed.
constexpr unsigned first_effort = 400'000;

// Z3's older arithmetic is several times faster on these formulas, but now and then its search for
// integers never ends. So attempts alternate between the two, with new seeds and growing effort.
z3::solver solver_for(unsigned attempt) {
  z3::solver solver{TermScope::context(), z3::solver::simple{}};
  // Z3 would catch Ctrl-C and carry on with the next query.
  solver.set("ctrl_c", false);
  solver.set("arith.solver", attempt % 2 == 0 ? 2U : 6U);
  solver.set("random_seed", attempt);
  solver.set("rlimit", first_effort << std::min(attempt, 12U));
  return solver;
}

}  // namespace

Solver::Solver(Deadline deadline) : solver_(solver_for(0)), deadline_(deadline) {}

void Solver::add(const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) {
    add(claim.formula);
  }
}

std::optional<z3::model> Solver::find(const Bool& wanted) {
  constexpr unsigned max_attempts = 16;
  z3::expr_vector guards{TermScope::context()};
  guards.push_back(Bool::variable(TermScope::fresh_name("wanted")).expr());
  solver_.add(z3::implies(guards[0], wanted.expr()));
  for (unsigned attempt = 0; attempt < max_attempts; ++attempt) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Deadline::clock::now());
    if (left.count() <= 0) {
      throw Undecided{"the solver timed out"};
    }
    z3::solver solver = attempt == 0 ? solver_ : solver_for(attempt);
    if (attempt > 0) {
      solver.add(solver_.assertions());
    }
    solver.set("timeout", static_cast<unsigned>(std::min<std::int64_t>(left.count(), 1 << 30)));
    if (const z3::check_result result = solver.check(guards); result != z3::unknown) {
      return result == z3::sat ? std::optional{solver.get_model()} : std::nullopt;
    }
  }
  throw Undecided{"the solver answered unknown"};
}

bool is_true(const z3::model& model, const z3::expr& formula) {
  return model.eval(formula, true).is_true();
}

std::int64_t value_of(const z3::model& model, const Int& number) {
  return model.eval(number.expr(), true).get_numeral_int64();
}

std::optional<z3::model> refute(const Obligation& obligation, Deadline deadline) {
  Solver solver{deadline};
  for (const Obligation::Section& section : obligation.hypotheses) {
    solver.add(section.claims);
  }
  Bool all_hold = true;
  for (const Claim& goal : obligation.goals) {
    all_hold = all_hold && Bool{goal.formula};
  }
  solver.add((!all_hold).expr());
  return solver.find(true);
}

}  // namespace cubicheck::smt
