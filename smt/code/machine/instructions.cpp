// What each instruction does, but for branches.

#include "smt/code/machine/machine.hpp"

namespace cubicheck::smt::code {

Value Machine::value_of(const Frame& frame, const Operand& operand) {
  return operand.in_register ? frame.registers[*operand.in_register] : arithmetic.constant(operand);
}

std::vector<Value> Machine::values_of(const Frame& frame, std::span<const Operand> operands) {
  std::vector<Value> values;
  values.reserve(operands.size());
  for (const Operand& operand : operands) {
    values.push_back(value_of(frame, operand));
  }
  return values;
}

bool Machine::execute(Frame& frame, const Instruction& instruction) {
  const std::span arguments{instruction.arguments};
  const std::span results{instruction.results};
  const auto argument = [&](std::size_t i) { return value_of(frame, arguments[i]); };
  const auto give = [&](std::size_t i, Value value) {
    frame.registers[results[i].in_register.value()] = std::move(value);
  };
  switch (instruction.op) {
    case Op::store:
      store(std::get<Pointer>(argument(0)).plus(instruction.detail), argument(1));
      return true;
    case Op::copy:
      copy(std::get<Pointer>(argument(0)), std::get<Pointer>(argument(1)),
           std::get<Integer>(argument(2)));
      return true;
    case Op::name:
      if (mode_ != Mode::concrete) {
        note_fields(argument(0), static_cast<std::size_t>(instruction.detail));
      }
      return true;
    case Op::call: {
      const auto values =
          dispatch(std::get<Pointer>(argument(0)), values_of(frame, arguments.subspan(1)), results);
      if (values && values->size() < results.size()) {
        refuse("a call of a function of another type");
      }
      for (std::size_t i = 0; values && i < results.size(); ++i) {
        give(i, arithmetic.reinterpreted((*values)[i], results[i].type));
      }
      return values.has_value();
    }
    case Op::select:
      for (std::size_t i = 0; i < results.size(); ++i) {
        give(i, select(std::get<Integer>(argument(0)), argument(1 + i),
                       argument(1 + results.size() + i)));
      }
      return true;
    case Op::freeze:
      for (std::size_t i = 0; i < results.size(); ++i) {
        give(i, argument(i));
      }
      return true;
    case Op::unreachable:
      risk(Integer::of(1, 1), "code that is declared unreachable", false);
      return false;
    case Op::unsupported:
      refuse(instruction.text);
    default:
      give(0, compute(frame, instruction));
      return true;
  }
}

Value Machine::compute(Frame& frame, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::alloca) {
    return Pointer::to(frame.locals.emplace_back(lend(Integer::of(instruction.detail))));
  }
  const Value a = value_of(frame, instruction.arguments.front());
  if (op == Op::load) {
    return load(std::get<Pointer>(a).plus(instruction.detail), instruction.results[0].type);
  }
  if (op == Op::address) {
    Pointer pointer = std::get<Pointer>(a).plus(instruction.detail);
    for (std::size_t i = 1; i < instruction.arguments.size(); i += 2) {
      const auto index = std::get<Integer>(value_of(frame, instruction.arguments[i]));
      const auto scale = static_cast<std::int32_t>(instruction.arguments[i + 1].value.value());
      if (scale != instruction.arguments[i + 1].value) {
        refuse("an array whose elements have over 2 GB");
      }
      pointer = pointer.plus(arithmetic.integers().wrapped(index, true) * scale);
    }
    return pointer;
  }
  if (instruction.arguments.size() == 1) {
    return convert(instruction, a);
  }
  const Value b = value_of(frame, instruction.arguments.back());
  if (const auto* real = std::get_if<Float>(&a)) {
    return op == Op::fcmp ? Value{compare(instruction.detail, *real, std::get<Float>(b))}
                          : Value{arithmetic.floats().apply(op, *real, std::get<Float>(b))};
  }
  if (const auto* pointer = std::get_if<Pointer>(&a)) {
    return compare_pointers(instruction.detail, *pointer, std::get<Pointer>(b));
  }
  const auto& x = std::get<Integer>(a);
  const auto& y = std::get<Integer>(b);
  if (op == Op::icmp) {
    return arithmetic.integers().compare(instruction.detail, x, y);
  }
  return op >= Op::udiv && op <= Op::srem ? divide(op, x, y)
                                          : arithmetic.integers().apply(op, x, y);
}

Value Machine::convert(const Instruction& instruction, const Value& value) {
  const Op op = instruction.op;
  const Type type = instruction.results[0].type;
  const IntegerArithmetic integers = arithmetic.integers();
  switch (op) {
    case Op::fneg:
      return -std::get<Float>(value);
    case Op::sext:
      return integers.wrapped(std::get<Integer>(value), true).with_bits(type.bits);
    case Op::fptoui:
    case Op::fptosi:
      return arithmetic.reinterpreted(
          arithmetic.floats().to_integer(std::get<Float>(value), type.bits, op == Op::fptosi,
                                         false),
          type);
    case Op::uitofp:
    case Op::sitofp:
      return arithmetic.floats().from_integer(
          integers.wrapped(std::get<Integer>(value), op == Op::sitofp), type.bits);
    case Op::fptrunc:
    case Op::fpext:
      return arithmetic.floats().resized(std::get<Float>(value), type.bits);
    default:
      return arithmetic.reinterpreted(value, type);
  }
}

Integer Machine::divide(Op op, const Integer& a, const Integer& b) {
  const IntegerArithmetic integers = arithmetic.integers();
  const auto is = [&](const Integer& x, Wide value) {
    return integers.equals(x, Integer::of(value, a.bits));
  };
  risk(is(b, 0), "a division by zero", true);
  if (op == Op::sdiv || op == Op::srem) {
    risk(both(is(b, -1), is(a, least_of(a.bits, true))), "a division that overflows", false);
  }
  return integers.apply(op, a, b);
}

// Pointers into two objects are unequal. Their order, and anything about a pointer that was never
// set, is a matter of unknown addresses.
Integer Machine::compare_pointers(std::int64_t predicate, const Pointer& a, const Pointer& b) {
  constexpr std::int64_t equal = 32;
  constexpr std::int64_t unequal = 33;
  const auto is_known = [](const Pointer& pointer) {
    return pointer.objects().front() != unknown_object;
  };
  if (predicate <= unequal && is_known(a) && is_known(b)) {
    const Integer same = both(is_equal(a.object, b.object), is_equal(a.offset, b.offset));
    return predicate == equal ? same : negation(same);
  }
  const auto address = [&](const Pointer& pointer) {
    return std::get<Integer>(arithmetic.reinterpreted(pointer, {}));
  };
  return arithmetic.integers().compare(predicate, address(a), address(b));
}

// A record within another says more than the one around it, which may call it an array of bytes.
void Machine::note_fields(const Value& pointer, std::size_t record) {
  const auto* to = std::get_if<Pointer>(&pointer);
  if (to == nullptr || !to->is_constant()) {
    return;
  }
  for (const Field& field : program_.records.at(record)) {
    const Field*& known = fields[{static_cast<ObjectId>(to->object.low),
                                  static_cast<std::int64_t>(to->offset.low) + field.offset}];
    known = known == nullptr || (known->name.ends_with(']') && field.offset < known->offset)
                ? &field
                : known;
  }
}

}  // namespace cubicheck::smt::code
