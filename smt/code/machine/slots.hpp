#pragma once

#include "smt/code/machine/heap.hpp"

namespace cubicheck::smt::code {

// The fields that the source says are in memory, by object and offset.
using FieldsSeen = std::map<std::pair<ObjectId, std::int64_t>, const Field*>;

// A place in memory that some code changes, and what it can hold however often that code runs.
struct Slot {
  ObjectId object = null_object;
  std::int64_t offset = 0;
  Type type;

  // Of an integer.
  bool is_signed = true;
  Wide low = 0;
  Wide high = 0;
  // Of a pointer: its offset is `low` and a multiple of `stride`.
  std::vector<ObjectId> targets;
  Wide stride = 0;
  std::vector<Origin> origins;
  // Those that may be unset, which none are between calls.
  std::uint64_t unset_bits = 0;
  int widenings = 0;

  // An integer comes wrapped.
  [[nodiscard]] Value read(Arithmetic& arithmetic, const Heap& heap) const;
  // Unknowns, whose names start with `name`.
  [[nodiscard]] Value any(Arithmetic& arithmetic, const std::string& name) const;
};

// Finds the slots of some code: run it with those found so far unknown, until `widen` adds nothing.
class Slots {
 public:
  // The code took memory from `before` to `after`. `first` is how it was before any run. Returns
  // whether a slot was added, or can now hold more.
  bool widen(Arithmetic& arithmetic, const FieldsSeen& fields, const Heap& first,
             const Heap& before, const Heap& after,
             const std::function<bool(ObjectId)>& is_watched);
  void forget(Arithmetic& arithmetic, Heap& heap, const std::string& name) const;

  [[nodiscard]] const std::vector<Slot>& all() const { return slots_; }

 private:
  [[nodiscard]] bool covers(ObjectId object, std::int64_t offset) const;

  std::vector<Slot> slots_;
};

}  // namespace cubicheck::smt::code
