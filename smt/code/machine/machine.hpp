#pragma once

#include <set>
#include <span>

#include "smt/code/machine/slots.hpp"

namespace cubicheck::smt::code {

// A way in which the code may go wrong.
struct Hazard {
  Bool happens;
  // "a division by zero at cubic.c:12".
  std::string words;
  // The program surely ends there. Otherwise its behaviour is undefined, and no property holds.
  bool is_fatal = true;
  // How many loops have been entered by then.
  std::size_t loops = 0;
};

// On constants alone, a hazard is thrown as this.
class Crash : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A store to what the code has allocated, for a report to point at.
struct Write {
  Bool happens;
  ObjectId object;
  std::int64_t offset;
  std::string_view place;
};

// A point that a run may pass.
struct Milestone {
  Bool is_reached;
  Heap heap;
  // How many hazards and loops come before it.
  std::size_t hazards = 0;
  std::size_t loops = 0;
};

// A loop whose length depends on data. One turn from an unknown state stands for them all, and
// what follows the loop goes on from that turn's exits. It is for the caller to say more of that
// state, and to show that it holds at `entry` and again at `back`.
struct Loop {
  std::string place;
  std::vector<Slot> slots;
  // The turns before this one.
  Int turns;
  Milestone entry;
  Heap header;
  Milestone back;
  // The places that a turn may read, by object and offset.
  std::set<std::pair<ObjectId, std::int64_t>> reads;
};

// Runs a program's functions, on constants or on unknowns. Both sides of a branch are run, and
// joined where they meet. Throws Refusal at whatever it does not model.
class Machine {
 public:
  enum class Mode : std::uint8_t {
    concrete,
    // Every execution is covered.
    inductive,
    // Executions in which a loop takes more than a few turns are left out.
    bounded,
  };

  Machine(const Program& program, Mode mode);

  // The function is called only under the condition. Returns its results.
  std::vector<Value> call(const Value& function, std::vector<Value> arguments,
                          const Integer& condition = Integer::of(1, 1));
  // An object of the caller's, whose content is unknown.
  ObjectId lend(const Integer& size, std::int64_t alignment = alignof(std::int64_t));
  Value load(const Pointer& pointer, Type type);
  void store(const Pointer& pointer, const Value& value);
  // Notes a hazard, or on constants alone, throws it.
  void risk(const Integer& condition, std::string_view what, bool is_fatal = false);
  // That so many bytes cannot be read there.
  [[nodiscard]] Integer lacks(const Pointer& pointer, std::int64_t bytes) const;

  [[nodiscard]] bool is_allocation(ObjectId id) const {
    return id > std::ssize(program_.symbols) && id < next_allocation_;
  }
  // The next allocation has the number that the first had.
  void forget_allocations();

  [[nodiscard]] Milestone here() const;
  [[nodiscard]] const Program& program() const { return program_; }

  Arithmetic arithmetic;
  Heap heap;
  // Only then may it allocate and free.
  bool may_allocate = false;
  // The library is being loaded, perhaps by another thread than will call it.
  bool is_loading = false;
  std::vector<Hazard> hazards;
  // In the order in which they are entered.
  std::vector<Loop> loops;
  std::vector<Write> writes;
  FieldsSeen fields;

 private:
  // What the branches so far have required, oldest first.
  using Path = std::vector<Integer>;

  // A way into a block, or out of a function.
  struct Arrival {
    Path path;
    Heap heap;
    std::vector<Value> values;
  };

  struct Frame {
    const Symbol& function;
    std::vector<Value> registers;
    // By block. Returns arrive at the one after the last.
    std::map<std::size_t, std::vector<Arrival>> pending;
    std::vector<ObjectId> locals;
    // The blocks that a branch on a constant has passed over since this was cleared.
    std::vector<std::size_t> passed_over;
  };

  // An access that a later one in the same call may clash with.
  struct Access {
    Integer happens;
    ObjectId object;
    std::int64_t offset;
    std::int64_t length;
    bool is_write;
    // In `Program::kept_apart`.
    std::int64_t alias_class = 0;
  };

  // A promise of a call that is under way, on what it does with and without some arguments.
  struct OpenLoan {
    int id = 0;
    Rights through = right::all;
    Rights otherwise = right::all;
    // What has been made since is the call's own.
    ObjectId first_local = 0;
    ObjectId first_allocation = 0;
    // If it is exclusive: the objects that it may point into, and the accesses to them so far.
    std::vector<ObjectId> exclusive;
    std::vector<Access> made_through;
    std::vector<Access> made_otherwise;
    // Locals that the call has promised to leave alone.
    std::vector<ObjectId> forbidden;
  };

  class Checkpoint;
  using Results = std::optional<std::vector<Value>>;

  // control.cpp
  // These give nothing if no path returns. Only the host's own calls have no `site`.
  Results enter(ObjectId id, std::vector<Value> arguments, const Instruction* site);
  Results dispatch(const Pointer& function, std::vector<Value> arguments, const Instruction* site);
  Results run_body(const Symbol& function, std::vector<Value> arguments);
  Results call_bodiless(const Symbol& function, const std::vector<Value>& arguments,
                        const Instruction* site);
  Arrival join(std::vector<Arrival> arrivals);
  Arrival join_two(Arrival first, const Arrival& second);
  std::vector<Value> resume(Arrival arrival);
  void run_blocks(Frame& frame, std::size_t from, std::size_t to);
  void run_block(Frame& frame, std::size_t index, Arrival arrival);
  void branch(Frame& frame, const Block& block, const Instruction& instruction);

  // loops.cpp
  void run_loop(Frame& frame, std::size_t header, Arrival entry);
  std::optional<Arrival> run_turn(Frame& frame, std::size_t header, Arrival arrival);
  void cut_loop(Frame& frame, std::size_t header, Arrival entry);

  // instructions.cpp
  Value value_of(const Frame& frame, const Operand& operand);
  std::vector<Value> values_of(const Frame& frame, std::span<const Operand> operands);
  // False if the run ends there.
  bool execute(Frame& frame, const Instruction& instruction);
  bool execute_call(Frame& frame, const Instruction& instruction);
  Value compute(const Frame& frame, const Instruction& instruction);
  Value address(const Frame& frame, const Instruction& instruction);
  Value convert(const Instruction& instruction, const Value& value);
  Value on_bits(const Instruction& instruction, const Value& a, const Value& b);
  Integer has_own_address(const Pointer& pointer, const Pointer& other);
  Integer compare_pointers(std::int64_t predicate, const Pointer& a, const Pointer& b);
  void note_fields(const Value& pointer, std::size_t record);

  // undefined.cpp
  void require_set(const Value& value);
  template <class Content>
  const Content& set(const Value& value) {
    require_set(value);
    return std::get<Content>(value);
  }
  void check_operands(const Instruction& instruction, const Integer& a, const Integer& b);
  void check_wrap(Op op, Flags flags, const Integer& a, const Integer& b);
  void check_conversion(const Instruction& instruction, const Value& value);
  void check_promise(const Promise& promise, const Value& value);
  void check_pointer(const Promise& promise, const Pointer& pointer);
  void check_alignment(const Pointer& pointer, std::int64_t alignment);
  void check_overlap(const Pointer& to, const Pointer& from, const Integer& length,
                     bool may_be_same);

  // access.cpp
  struct Place {
    Integer is_there;
    ObjectId object;
    std::int64_t offset;
  };
  std::vector<Place> places(const Pointer& pointer, std::int64_t length, Rights right);
  [[nodiscard]] Integer is_out_of_scope(const Object& object);
  // The object, if the pointer is a constant with so many bytes of it ahead.
  [[nodiscard]] const Object* plainly_at(const Pointer& pointer, std::int64_t bytes) const;
  Pointer make_local(Frame& frame, const Instruction& instruction);
  void set_scope(const Pointer& local, bool is_within);
  void spoil(const Pointer& pointer, std::int64_t length);
  void copy(const Pointer& to, const Pointer& from, const Integer& length);
  void fill(const Pointer& to, const Integer& byte, const Integer& length);
  Pointer allocate(Allocator allocator, const Integer& size, std::int64_t alignment,
                   bool is_zeroed);
  // `layout` is as much of the size and the alignment as the caller gives.
  void release(Allocator allocator, const Pointer& pointer, const std::vector<Integer>& layout);

  // contracts.cpp
  Results under_contract(const Contract& contract, const Symbol& function,
                         std::vector<Value> arguments,
                         const std::function<Results(std::vector<Value>)>& run);
  void close_loans(const Contract& contract, int first_loan, ObjectId first_allocation,
                   Pointer& result);
  void open_loans(const Contract& contract, std::vector<Value>& arguments);
  void check_rights(const Pointer& pointer, const Place& place, std::int64_t length, Rights right);
  void check_loan(OpenLoan& loan, const Pointer& pointer, const Place& place, std::int64_t length,
                  Rights right);
  void check_address_use(const Pointer& pointer, bool may_be_kept);
  void classify(const Pointer& pointer, std::int64_t length, bool is_write,
                std::int64_t alias_class);
  [[nodiscard]] Access access_at(const Place& place, std::int64_t length, bool is_write) const;
  void check_clash(const Place& place, const Access& access, const Access& earlier,
                   std::string_view what);

  // builtins.cpp
  Results call_builtin(std::string_view name, const std::vector<Value>& arguments, Type result);
  Results call_memory(std::string_view name, const std::vector<Value>& arguments);
  Results call_allocator(std::string_view name, const std::vector<Value>& arguments);
  Results call_on_integers(std::string_view name, const std::vector<Value>& arguments, Type result);

  [[nodiscard]] Integer is_reached() const;
  // Throws Refusal, unless the run is on its way to ending the program: then it ends here.
  void give_up(std::string_view construct);
  [[noreturn]] void refuse(std::string_view construct) const;
  [[nodiscard]] std::string at_place(std::string_view what) const;

  const Program& program_;
  Mode mode_;
  Path path_;
  // The loops that the run is within.
  std::vector<std::size_t> open_loops_;
  std::size_t path_at_call_ = 0;
  // What the code allocates is numbered apart from locals, so alike in every mode.
  ObjectId next_allocation_;
  ObjectId next_local_ = 1 << 24;
  std::string_view place_;
  // The functions that are under way, and the bytes of their locals.
  std::vector<const Symbol*> stack_;
  std::int64_t stack_bytes_ = 0;
  // How many of those calls have promised to return.
  int bound_to_return_ = 0;
  std::vector<OpenLoan> loans_;
  int next_loan_ = 0;
  // Since the host's call began, which is as far as an optimizer sees.
  std::vector<Access> classified_;
  std::int64_t instructions_left_ = 0;
};

}  // namespace cubicheck::smt::code
