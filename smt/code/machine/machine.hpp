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
  // The program surely ends there. Otherwise it may go on, with any memory at all.
  bool is_fatal = true;
  // How many loops have been entered by then.
  std::size_t loops = 0;
  // It only reads past a table, and the formula goes on with an unknown for what it finds.
  bool is_modelled = false;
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
  ObjectId lend(const Integer& size);
  Value load(const Pointer& pointer, Type type);
  void store(const Pointer& pointer, const Value& value);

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

  class Checkpoint;

  // control.cpp
  std::optional<std::vector<Value>> enter(ObjectId id, std::vector<Value> arguments,
                                          std::span<const Operand> results);
  std::optional<std::vector<Value>> dispatch(const Pointer& function, std::vector<Value> arguments,
                                             std::span<const Operand> results);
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
  Value compute(Frame& frame, const Instruction& instruction);
  Value convert(const Instruction& instruction, const Value& value);
  Integer divide(Op op, const Integer& a, const Integer& b);
  Integer compare_pointers(std::int64_t predicate, const Pointer& a, const Pointer& b);
  void note_fields(const Value& pointer, std::size_t record);

  // access.cpp
  struct Place {
    Integer is_there;
    ObjectId object;
    std::int64_t offset;
  };
  std::vector<Place> places(const Pointer& pointer, std::int64_t length, bool is_write);
  void copy(const Pointer& to, const Pointer& from, const Integer& length);
  void fill(const Pointer& to, const Integer& byte, const Integer& length);
  Pointer allocate(const Integer& size, bool is_zeroed);
  void release(const Pointer& pointer);

  // builtins.cpp
  std::vector<Value> call_builtin(const std::string& name, std::vector<Value> arguments,
                                  std::span<const Operand> results);
  std::optional<std::vector<Value>> call_memory(std::string_view name,
                                                const std::vector<Value>& arguments);

  [[nodiscard]] Integer is_reached() const;
  void risk(const Integer& condition, std::string_view what, bool is_fatal);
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
  int depth_ = 0;
  std::int64_t instructions_left_ = 0;
};

}  // namespace cubicheck::smt::code
