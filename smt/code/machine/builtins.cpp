// The functions that have no body here: LLVM's intrinsics, and a few of the C library's.

#include <algorithm>

#include "smt/code/machine/machine.hpp"

namespace cubicheck::smt::code {
namespace {

using Values = std::vector<Value>;

// `name` is that of an intrinsic such as "sadd.sat", whose first letter says if it is signed.
std::optional<Values> on_two_integers(const IntegerArithmetic& integers, std::string_view name,
                                      const Integer& a, const Integer& b, int result_bits) {
  const bool is_signed = name.starts_with('s');
  if (!is_signed && !name.starts_with('u')) {
    return {};
  }
  name.remove_prefix(1);
  const Integer x = integers.wrapped(a, is_signed);
  const Integer y = integers.wrapped(b, is_signed);
  if (name == "min" || name == "max") {
    return Values{name == "min" ? lesser(x, y) : greater(x, y)};
  }
  if (name == "cmp") {
    const auto of = [&](Wide value) { return Integer::of(value, result_bits); };
    return Values{select(is_less(x, y), of(-1), select(is_less(y, x), of(1), of(0)))};
  }
  const Op op = name.starts_with("add.") ? Op::add : name.starts_with("sub.") ? Op::sub : Op::mul;
  if (op == Op::mul && name != "mul.with.overflow") {
    return {};
  }
  const Integer exact = op == Op::add ? x + y : op == Op::sub ? x - y : integers.product(x, y);
  const Integer least = Integer::of(least_of(a.bits, is_signed));
  const Integer most = Integer::of(most_of(a.bits, is_signed));
  if (name.ends_with(".sat")) {
    return Values{lesser(greater(exact, least), most)};
  }
  return Values{integers.apply(op, x, y), either(is_less(exact, least), is_less(most, exact))};
}

std::optional<Values> on_integers(Arithmetic& arithmetic, std::string_view name,
                                  const Values& arguments, Type result) {
  const IntegerArithmetic integers = arithmetic.integers();
  const auto& a = std::get<Integer>(arguments[0]);
  if (name == "abs" || name == "labs" || name == "llabs") {
    const Integer x = integers.wrapped(a, true);
    return Values{greater(x, x * -1)};
  }
  if (name == "ctlz") {
    return Values{integers.leading_zeros(a)};
  }
  const auto* b = arguments.size() == 2 ? std::get_if<Integer>(&arguments[1]) : nullptr;
  return b != nullptr && b->bits == a.bits ? on_two_integers(integers, name, a, *b, result.bits)
                                           : std::nullopt;
}

std::optional<Values> on_floats(Arithmetic& arithmetic, std::string_view name,
                                const Values& arguments, Type result) {
  const FloatArithmetic floats = arithmetic.floats();
  const auto& a = std::get<Float>(arguments[0]);
  if (name == "fptosi.sat" || name == "fptoui.sat") {
    return Values{floats.to_integer(a, result.bits, name == "fptosi.sat", true)};
  }
  const auto* exponent = std::get_if<Integer>(&arguments.back());
  if (name == "powi" && exponent != nullptr && exponent->is_constant() &&
      exponent->is_within(1, 3)) {
    const Float square = exponent->low > 1 ? floats.apply(Op::fmul, a, a) : a;
    return Values{exponent->low > 2 ? floats.apply(Op::fmul, a, square) : square};
  }
  const auto* b = std::get_if<Float>(&arguments.back());
  if (b == nullptr || arguments.size() > 2) {
    return {};
  }
  name.remove_suffix(a.bits == 32 && name.ends_with('f') ? 1 : 0);
  const bool gives_integer = name == "lround" || name == "llround";
  const std::optional<Float> value = floats.call(gives_integer ? "round" : name, std::array{a, *b});
  if (!value) {
    return {};
  }
  return gives_integer ? Values{floats.to_integer(*value, 64, true, false)} : Values{*value};
}

}  // namespace

std::optional<Values> Machine::call_memory(std::string_view name, const Values& arguments) {
  const auto integer = [&](std::size_t i) { return std::get<Integer>(arguments.at(i)); };
  const auto pointer = [&](std::size_t i) { return std::get<Pointer>(arguments.at(i)); };
  if (name == "memcpy" || name == "memmove") {
    copy(pointer(0), pointer(1), integer(2));
  } else if (name == "memset") {
    fill(pointer(0), integer(1), integer(2));
  } else if (name == "malloc" || name == "operator new(unsigned long)" ||
             name.ends_with("__rust_alloc")) {
    return Values{allocate(integer(0), false)};
  } else if (name == "calloc") {
    return Values{allocate(arithmetic.integers().product(integer(0), integer(1)), true)};
  } else if (name.ends_with("__rust_alloc_zeroed")) {
    return Values{allocate(integer(0), true)};
  } else if (name == "free" || name.starts_with("operator delete(") ||
             name.ends_with("__rust_dealloc")) {
    release(pointer(0));
  } else if (name != "threadlocal.address" && name.find("__rust_no_alloc_shim") == name.npos) {
    return {};
  }
  return arguments;
}

Values Machine::call_builtin(const std::string& name, Values arguments,
                             std::span<const Operand> results) {
  const std::string_view plain = std::string_view{name}.substr(name.starts_with("llvm.") ? 5 : 0);
  std::optional<Values> values = call_memory(plain, arguments);
  if (!values && !arguments.empty() && !results.empty()) {
    if (std::holds_alternative<Integer>(arguments[0])) {
      values = on_integers(arithmetic, plain, arguments, results[0].type);
    } else if (std::holds_alternative<Float>(arguments[0])) {
      values = on_floats(arithmetic, plain, arguments, results[0].type);
    }
  }
  if (!values) {
    refuse("a call of " + name + " (its body is not in the IR)");
  }
  return *values;
}

}  // namespace cubicheck::smt::code
