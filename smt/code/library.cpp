#include "smt/code/library.hpp"

#include <algorithm>

namespace cubicheck::smt::code {
namespace {

Pointer only_pointer(const std::vector<Value>& results) {
  if (results.size() != 1 || !std::holds_alternative<Pointer>(results[0])) {
    throw Refusal{"a function of the interface that returns no pointer"};
  }
  return std::get<Pointer>(results[0]);
}

}  // namespace

Library::Library(const Program& program, Machine::Mode mode) : machine(program, mode) {
  for (const Operand& constructor : program.constructors) {
    machine.call(machine.arithmetic.constant(constructor), {});
  }
  const Pointer table = only_pointer(machine.call(machine.arithmetic.constant(program.entry), {}));
  const Integer version = word(table, offsetof(cubicheck_controller, abi_version), 32);
  const Integer bits = word(table, offsetof(cubicheck_controller, features), 32);
  if (!table.is_constant() || !version.is_constant() || !bits.is_constant() ||
      !machine.hazards.empty()) {
    throw Refusal{"a table of functions that is not fixed"};
  }
  abi_version = static_cast<std::uint32_t>(version.low);
  features = static_cast<std::uint32_t>(bits.low);
  create_ = pointer(table, offsetof(cubicheck_controller, create));
  on_event_ = pointer(table, offsetof(cubicheck_controller, on_event));
  observe_ = pointer(table, offsetof(cubicheck_controller, observe));
  destroy_ = pointer(table, offsetof(cubicheck_controller, destroy));
}

Pointer Library::lend(std::size_t size, const std::vector<Member>& members) {
  const ObjectId id = machine.lend(Integer::of(static_cast<Wide>(size)));
  for (const auto& [offset, value] : members) {
    machine.heap.change(id).write(machine.arithmetic, static_cast<std::int64_t>(offset), value);
  }
  return Pointer::to(id);
}

Integer Library::word(const Pointer& base, std::size_t offset, int bits) {
  const Value value =
      machine.load(base.plus(static_cast<Wide>(offset)), {Type::Kind::integer, bits});
  return machine.arithmetic.integers().wrapped(std::get<Integer>(value), true);
}

Value Library::pointer(const Pointer& base, std::size_t offset) {
  return machine.load(base.plus(static_cast<Wide>(offset)), {Type::Kind::pointer});
}

void Library::create(const std::vector<Member>& connection) {
  machine.forget_allocations();
  const Pointer lent = lend(sizeof(cubicheck_connection), connection);
  machine.may_allocate = true;
  self_ = only_pointer(machine.call(create_, {lent}));
  machine.may_allocate = false;
  machine.heap.remove(lent.objects()[0]);
}

void Library::on_event(const std::vector<Member>& event, const Integer& condition) {
  const Pointer lent = lend(sizeof(cubicheck_event), event);
  machine.call(on_event_, {self_, lent}, condition);
  machine.heap.remove(lent.objects()[0]);
}

Shown Library::observe(std::span<const std::string> variable_names) {
  const Integer unset = Integer::of(CUBICHECK_UNSET);
  const Pointer table = lend(sizeof(cubicheck_variable) * CUBICHECK_MAX_VARIABLES, {});
  const Pointer state =
      lend(sizeof(cubicheck_state), {{offsetof(cubicheck_state, cwnd), unset},
                                     {offsetof(cubicheck_state, ssthresh), unset},
                                     {offsetof(cubicheck_state, recovery_start), unset},
                                     {offsetof(cubicheck_state, can_send), unset},
                                     {offsetof(cubicheck_state, variables), table},
                                     {offsetof(cubicheck_state, variable_count), Integer{}}});
  machine.call(observe_, {self_, state});
  Shown shown{word(state, offsetof(cubicheck_state, cwnd)),
              word(state, offsetof(cubicheck_state, ssthresh)),
              word(state, offsetof(cubicheck_state, recovery_start)),
              word(state, offsetof(cubicheck_state, can_send))};
  for (const std::string& name : variable_names) {
    shown.variables.push_back(variable(state, table, name));
  }
  machine.heap.remove(state.objects()[0]);
  machine.heap.remove(table.objects()[0]);
  return shown;
}

// Whatever is not surely another text may be this one.
Integer Library::is_text(const Pointer& text, const std::string& wanted) {
  Integer matches = Integer::of(0, 1);
  for (const ObjectId id : text.objects()) {
    const Object* object = machine.heap.find(id);
    if (object != nullptr && !text.offset.is_constant()) {
      throw Refusal{"a variable whose name is computed"};
    }
    Integer is_it =
        is_equal(text.object, Integer::of(object != nullptr || id != null_object ? id : -2));
    const auto start = static_cast<std::int64_t>(text.offset.low);
    for (std::int64_t i = 0; object != nullptr && i <= std::ssize(wanted) && !is_it.is(0); ++i) {
      const Value byte = object->read(machine.arithmetic, start + i, {Type::Kind::integer, 8});
      is_it = both(
          is_it, machine.arithmetic.integers().equals(
                     std::get<Integer>(byte), Integer::of(wanted[static_cast<std::size_t>(i)], 8)));
    }
    matches = either(matches, is_it);
  }
  return matches;
}

Integer Library::variable(const Pointer& state, const Pointer& table, const std::string& name) {
  const Integer count = machine.arithmetic.integers().wrapped(
      word(state, offsetof(cubicheck_state, variable_count)), false);
  Integer greatest = Integer::of(CUBICHECK_UNSET);
  for (Wide i = 0; i < std::min<Wide>(count.high, CUBICHECK_MAX_VARIABLES); ++i) {
    const Pointer row = table.plus(i * static_cast<Wide>(sizeof(cubicheck_variable)));
    const auto named = std::get<Pointer>(pointer(row, offsetof(cubicheck_variable, name)));
    const auto text = std::get<Pointer>(pointer(row, offsetof(cubicheck_variable, text)));
    const Integer is_number = negation(is_less(Integer::of(null_object), text.object));
    const Integer counts =
        both(both(is_less(Integer::of(i), count), is_number), is_text(named, name));
    greatest = select(counts, greater(word(row, offsetof(cubicheck_variable, number)), greatest),
                      greatest);
  }
  return greatest;
}

void Library::destroy() {
  machine.may_allocate = true;
  machine.call(destroy_, {self_});
  machine.may_allocate = false;
}

}  // namespace cubicheck::smt::code
