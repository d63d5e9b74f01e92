#include "smt/code/machine/value.hpp"

#include <algorithm>
#include <bit>

namespace cubicheck::smt::code {

Type type_of(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) {
    return {Type::Kind::integer, integer->bits};
  }
  const auto* real = std::get_if<Float>(&value);
  return real != nullptr ? Type{Type::Kind::real, real->bits} : Type{Type::Kind::pointer};
}

bool is_same(const Value& a, const Value& b) {
  return a.index() == b.index() && std::visit(
                                       [&]<class T>(const T& x) {
                                         const T& y = std::get<T>(b);
                                         if constexpr (std::is_same_v<T, Pointer>) {
                                           return is_same(x.object, y.object) &&
                                                  is_same(x.offset, y.offset);
                                         } else {
                                           return is_same(x, y);
                                         }
                                       },
                                       a);
}

Value select(const Integer& condition, const Value& yes, const Value& no) {
  if (condition.is_constant()) {
    return condition.is(0) ? no : yes;
  }
  if (const auto* integer = std::get_if<Integer>(&yes)) {
    return select(condition, *integer, std::get<Integer>(no));
  }
  if (const auto* real = std::get_if<Float>(&yes)) {
    return select(condition, *real, std::get<Float>(no));
  }
  const auto& a = std::get<Pointer>(yes);
  const auto& b = std::get<Pointer>(no);
  Pointer joined{select(condition, a.object, b.object), select(condition, a.offset, b.offset)};
  std::ranges::set_union(a.objects(), b.objects(), std::back_inserter(joined.choices));
  return joined;
}

Value Arithmetic::any(Type type) {
  if (type.kind == Type::Kind::pointer) {
    return Pointer::to(unknown_object);
  }
  if (type.kind == Type::Kind::real) {
    return is_concrete_ ? Float::of(0, type.bits)
                        : Float::any(TermScope::fresh_name("any"), type.bits);
  }
  const bool is_signed = type.bits == 64;
  return is_concrete_ ? Integer::of(0, type.bits)
                      : integers().any(TermScope::fresh_name("any"), least_of(type.bits, is_signed),
                                       most_of(type.bits, is_signed), type.bits);
}

Value Arithmetic::constant(const Operand& operand) {
  if (!operand.value) {
    return any(operand.type);
  }
  if (operand.type.kind == Type::Kind::pointer) {
    return Pointer::to(operand.symbol, *operand.value);
  }
  const Integer bits =
      Integer::of(operand.type.bits == 1 ? *operand.value & 1 : *operand.value, operand.type.bits);
  return operand.type.kind == Type::Kind::integer ? bits : reinterpreted(bits, operand.type);
}

Integer Arithmetic::bits_of(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) {
    return *integer;
  }
  if (const auto* real = std::get_if<Float>(&value); real != nullptr && real->is_constant()) {
    return Integer::of(real->bits == 32
                           ? std::bit_cast<std::int32_t>(static_cast<float>(real->constant))
                           : std::bit_cast<std::int64_t>(real->constant),
                       real->bits);
  }
  const auto* pointer = std::get_if<Pointer>(&value);
  if (pointer == nullptr || (!is_concrete_ && pointer->objects().front() == unknown_object)) {
    return std::get<Integer>(any({Type::Kind::integer, type_of(value).bits}));
  }
  // An object is somewhere in a process's part of the address space, but not in the first page.
  Integer base = Integer::of(0);
  for (const ObjectId id : pointer->objects()) {
    const Integer address =
        is_concrete_ || id == null_object
            ? Integer::of(Wide{id} * power_of_two(32))
            : integers().any("address." + std::to_string(id), 4'096, power_of_two(57), 64);
    base = select(is_equal(pointer->object, Integer::of(id)), address, base);
  }
  return integers().apply(Op::add, base, pointer->offset);
}

Value Arithmetic::reinterpreted(const Value& value, Type type) {
  const Type from = type_of(value);
  if (from.kind == type.kind && from.bits == type.bits) {
    return value;
  }
  const Integer bits = bits_of(value);
  if (type.kind == Type::Kind::integer) {
    return type.bits > bits.bits ? integers().wrapped(bits, false).with_bits(type.bits)
                                 : integers().apply(Op::add, bits.with_bits(type.bits), {});
  }
  if (!bits.is_constant()) {
    return any(type);
  }
  const auto word = static_cast<std::int64_t>(bits.low);
  if (type.kind == Type::Kind::pointer) {
    return word >= 0 && word < 4'096 ? Pointer::to(null_object, word) : any(type);
  }
  return Float::of(type.bits == 32 ? std::bit_cast<float>(static_cast<std::int32_t>(word))
                                   : std::bit_cast<double>(word),
                   type.bits);
}

}  // namespace cubicheck::smt::code
