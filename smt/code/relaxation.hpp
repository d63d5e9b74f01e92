#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "smt/solver.hpp"

namespace cubicheck::smt::code {

// A formula with reals in place of its integers. Whatever that rules out, the formula does too.
// A solver decides it quickly, where its search for integers may go one step at a time across 2^32.
class Relaxation {
 public:
  [[nodiscard]] z3::expr of(const z3::expr& term);
  // What is true of the integers in each comparison and quotient of the formula that is not yet
  // `seen`, such as that none lies between n and n + 1.
  [[nodiscard]] std::vector<z3::expr> gaps_in(const z3::expr& formula,
                                              std::unordered_set<unsigned>& seen);
  // Of all that it has relaxed.
  [[nodiscard]] std::span<const z3::expr> variables() const { return variables_; }

 private:
  struct Entry {
    // It keeps its number from being used again.
    z3::expr term;
    z3::expr relaxed;
    std::optional<z3::expr> gap;
  };

  [[nodiscard]] Entry entry_for(const z3::expr& term, const z3::expr_vector& operands);

  std::unordered_map<unsigned, Entry> known_;
  std::vector<z3::expr> variables_;
};

// Values for all the variables of some formulas, or the solver's answer for their relaxation.
class Model {
 public:
  explicit Model(const z3::model& model, Relaxation* relaxation = nullptr)
      : model_(model), relaxation_(relaxation) {}

  [[nodiscard]] bool holds(const z3::expr& formula) const { return value(formula).is_true(); }
  [[nodiscard]] long double number(const z3::expr& term) const;

 private:
  [[nodiscard]] z3::expr value(const z3::expr& term) const;

  mutable z3::model model_;
  // So many of the relaxation's variables have a value.
  mutable std::size_t completed_ = 0;
  Relaxation* relaxation_;
};

}  // namespace cubicheck::smt::code
