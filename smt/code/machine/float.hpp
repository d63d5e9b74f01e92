#pragma once

#include "smt/code/machine/integer.hpp"

// A machine's floating-point number as a real, and the operations that are exact.
namespace cubicheck::smt::code {

// Up to here a float's term is its value. The larger ones follow in their order, packed closely,
// and end with infinity. So comparisons are always exact, and the solver meets no 2^1024.
inline constexpr double largest_tame = 0x1p80;

struct Float {
  int bits = 64;
  double constant = 0;
  // Both unset for a constant. The term means nothing if it is not a number.
  std::optional<Real> term;
  std::optional<Bool> not_a_number;
  // If it is known to be this integer, with which arithmetic is exact.
  std::optional<Integer> whole;

  [[nodiscard]] static Float of(double value, int bits);
  // Unknowns, whose names start with `name`.
  [[nodiscard]] static Float any(const std::string& name, int bits);
  // Only a constant has a sign for its zero, so this is none.
  [[nodiscard]] static Float either_zero(int bits) {
    return {bits, 0, Real{}, false, Integer::of(0)};
  }
  // Nothing if it might not fit the mantissa.
  [[nodiscard]] static std::optional<Float> exactly(const Integer& integer, int bits);

  [[nodiscard]] bool is_constant() const { return !term; }
  [[nodiscard]] Real value() const;
  [[nodiscard]] Bool is_nan() const;
  // It is a number, and its term is its value.
  [[nodiscard]] Bool is_tame() const;
};

[[nodiscard]] Bool is_tame(const Real& value);
[[nodiscard]] Float operator-(const Float& a);
[[nodiscard]] Float absolute(const Float& a);
[[nodiscard]] Float select(const Integer& condition, const Float& yes, const Float& no);
// `predicate` is LLVM's: a bit each for equal, greater, less and unordered.
[[nodiscard]] Integer compare(std::int64_t predicate, const Float& a, const Float& b);
// As `fmin` and `fmax`, which pass over an operand that is not a number.
[[nodiscard]] Float extreme(const Float& a, const Float& b, bool is_greatest);
[[nodiscard]] bool is_same(const Float& a, const Float& b);

}  // namespace cubicheck::smt::code
