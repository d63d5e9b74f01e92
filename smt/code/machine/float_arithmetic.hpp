#pragma once

#include <span>

#include "smt/code/machine/float.hpp"
#include "smt/code/machine/integer_arithmetic.hpp"

namespace cubicheck::smt::code {

// A machine's operations that round. Constants give the machine's own result. Otherwise it is a
// stand-in, of which nothing is known unless the operands are tame.
class FloatArithmetic {
 public:
  explicit FloatArithmetic(StandIns& stand_ins) : stand_ins_(stand_ins) {}

  // From `Op::fadd` to `Op::fdiv`.
  [[nodiscard]] Float apply(Op op, const Float& a, const Float& b) const;
  // `integer` is a mathematical one.
  [[nodiscard]] Float from_integer(const Integer& integer, int bits) const;
  [[nodiscard]] Float resized(const Float& a, int bits) const;
  // Whether its whole part is an integer of this type.
  [[nodiscard]] Integer fits(const Float& a, int bits, bool is_signed) const;
  // If it does not, `lround` gives anything, and Rust the nearest.
  [[nodiscard]] Integer to_integer(const Float& a, int bits, bool is_signed, bool saturates) const;
  // A function of <math.h>, by its name for doubles. Nothing if it is not known.
  [[nodiscard]] std::optional<Float> call(std::string_view name,
                                          std::span<const Float> operands) const;

 private:
  [[nodiscard]] Float rounded(const Real& exact, const Bool& is_known, int bits,
                              std::vector<Real> neighbours) const;
  [[nodiscard]] Float product(const Float& a, const Float& b) const;
  [[nodiscard]] Float multiple(const Float& a, const Float& unit) const;
  [[nodiscard]] Float quotient(const Float& a, const Float& b) const;
  [[nodiscard]] Integer whole_part(const Float& a, int bits) const;
  [[nodiscard]] Int floor_of(const Real& value) const;
  [[nodiscard]] Float to_whole(std::string_view name, const Float& a) const;

  StandIns& stand_ins_;
};

}  // namespace cubicheck::smt::code
