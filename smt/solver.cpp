#include "smt/solver.hpp"

#include <algorithm>

namespace cubicheck::smt {

Solver::Solver(Deadline deadline)
    : solver_(Session::context(), z3::solver::simple{}), deadline_(deadline) {
  // Z3 would catch Ctrl-C and carry on with the next query.
  solver_.set("ctrl_c", false);
  // The older simplex solver is several times faster on these formulas.
  solver_.set("arith.solver", 2U);
}

void Solver::add(const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) {
    add(claim.formula);
  }
}

std::optional<z3::model> Solver::find(const Bool& wanted) {
  using std::chrono::milliseconds;
  const milliseconds left = std::chrono::ceil<milliseconds>(deadline_ - Deadline::clock::now());
  if (left.count() > 0) {
    solver_.set("timeout", static_cast<unsigned>(std::min<std::int64_t>(left.count(), 1 << 30)));
    const z3::expr guard = Bool::variable(Session::fresh_name("wanted")).expr();
    solver_.add(z3::implies(guard, wanted.expr()));
    z3::expr_vector guards{Session::context()};
    guards.push_back(guard);
    const z3::check_result result = solver_.check(guards);
    if (result != z3::unknown) {
      return result == z3::sat ? std::optional{solver_.get_model()} : std::nullopt;
    }
  }
  throw Undecided{Deadline::clock::now() >= deadline_
                      ? "the solver timed out"
                      : "the solver answered unknown: " + solver_.reason_unknown()};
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
