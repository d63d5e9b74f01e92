#pragma once

#include <variant>

#include "smt/code/machine/float_arithmetic.hpp"

// What a register or a place in memory holds.
namespace cubicheck::smt::code {

// Where a pointer points if it was never set, or was made from a number.
inline constexpr ObjectId unknown_object = -1;

struct Pointer {
  Integer object = Integer::of(null_object);
  Integer offset = Integer::of(0, 0);
  // What `object` may be, in order, unless it is a constant.
  std::vector<ObjectId> choices;

  [[nodiscard]] static Pointer to(ObjectId object, Wide offset = 0) {
    return {Integer::of(object), Integer::of(offset, 0)};
  }
  [[nodiscard]] Pointer plus(const Integer& bytes) const {
    return {object, offset + bytes, choices};
  }
  [[nodiscard]] Pointer plus(Wide bytes) const { return plus(Integer::of(bytes)); }
  [[nodiscard]] bool is_constant() const { return object.is_constant() && offset.is_constant(); }
  [[nodiscard]] std::vector<ObjectId> objects() const {
    return object.is_constant() ? std::vector{static_cast<ObjectId>(object.low)} : choices;
  }
};

using Value = std::variant<Integer, Float, Pointer>;

[[nodiscard]] Type type_of(const Value& value);
[[nodiscard]] bool is_same(const Value& a, const Value& b);
// Both are of one type.
[[nodiscard]] Value select(const Integer& condition, const Value& yes, const Value& no);

// All of a machine's arithmetic, and the conversions between types.
class Arithmetic {
 public:
  // On constants alone, what is unknown is taken to be zero.
  explicit Arithmetic(bool is_concrete) : is_concrete_(is_concrete) {}

  [[nodiscard]] IntegerArithmetic integers() { return IntegerArithmetic{stand_ins}; }
  [[nodiscard]] FloatArithmetic floats() { return FloatArithmetic{stand_ins}; }

  [[nodiscard]] Value any(Type type);
  // Of one that is not in a register.
  [[nodiscard]] Value constant(const Operand& operand);
  // The same bits as another type, as far as they are known.
  [[nodiscard]] Value reinterpreted(const Value& value, Type type);

  StandIns stand_ins;

 private:
  [[nodiscard]] Integer bits_of(const Value& value);

  bool is_concrete_;
};

}  // namespace cubicheck::smt::code
