#pragma once

#include "smt/code/machine/integer.hpp"
#include "smt/code/machine/program.hpp"
#include "smt/code/machine/stand_ins.hpp"

namespace cubicheck::smt::code {

// A machine's operations on integers. Constants give the exact constant. Otherwise the result is
// exact where it is linear, and a stand-in where it is not.
class IntegerArithmetic {
 public:
  explicit IntegerArithmetic(StandIns& stand_ins) : stand_ins_(stand_ins) {}

  // An unknown that is within these bounds.
  [[nodiscard]] Integer any(const std::string& name, Wide low, Wide high, int bits) const;
  // The machine's value, as a signed or an unsigned number.
  [[nodiscard]] Integer wrapped(const Integer& a, bool is_signed) const;

  // From `Op::add` to `Op::bit_xor`. The caller looks out for a divisor of zero, and for a shift
  // by the width or more.
  [[nodiscard]] Integer apply(Op op, const Integer& a, const Integer& b) const;
  // `predicate` is LLVM's number for it.
  [[nodiscard]] Integer compare(std::int64_t predicate, const Integer& a, const Integer& b) const;
  [[nodiscard]] Integer equals(const Integer& a, const Integer& b) const;
  [[nodiscard]] Integer leading_zeros(const Integer& a) const;

  // Of mathematical integers. Beyond 2^100, the bounds of a product say only that it is that large.
  [[nodiscard]] Integer product(const Integer& a, const Integer& b) const;
  // Rounds down. The divisor is positive.
  [[nodiscard]] Integer quotient(const Integer& a, Wide divisor) const;

 private:
  [[nodiscard]] Integer tidy(const Integer& a) const;
  [[nodiscard]] Integer as_it_fits(const Integer& a) const;
  [[nodiscard]] Int far_wrap(const Integer& a, Wide least, bool is_truncation) const;
  [[nodiscard]] Integer divide(Op op, const Integer& a, const Integer& b) const;
  [[nodiscard]] std::pair<Integer, Integer> divide_sizes(const Integer& a, const Integer& b) const;
  [[nodiscard]] Integer shift(Op op, const Integer& a, const Integer& amount) const;
  [[nodiscard]] Integer common_bits(const Integer& a, const Integer& b) const;
  [[nodiscard]] Integer masked(const Integer& a, Wide mask) const;

  StandIns& stand_ins_;
};

// The facts of a product of integers or of reals: where a factor lies says where the product does.
void describe_product(StandIns& stand_ins, const z3::expr& result, const z3::expr& a,
                      const std::vector<Wide>& marks_of_a, const z3::expr& b);

}  // namespace cubicheck::smt::code
