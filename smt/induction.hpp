#pragma once

#include <string_view>
#include <vector>

#include "properties/property.hpp"
#include "smt/solver.hpp"
#include "smt/subject.hpp"

namespace cubicheck::smt {

// Any one move from any state: the transition relation of a subject in its world.
struct Relation {
  Relation(const Subject& subject, const Parameters& parameters);

  World<Symbolic> before = unknown<World<Symbolic>>("before");
  Move<Symbolic> move = unknown<Move<Symbolic>>("move");
  World<Symbolic> after = unknown<World<Symbolic>>("after");
  Memory memory_before;
  Memory memory_after;
  Successor<Symbolic> computed;
  std::vector<Claim> assumptions;
  std::vector<Claim> facts;
  // What the move makes of `after` and `memory_after`, a number at a time.
  std::vector<Claim> updates;
};

// Proof by induction over the moves, for executions of any length.
class Induction {
 public:
  // Finds the invariant: the largest set of candidate lemmas that hold at the start and that every
  // move preserves (the Houdini algorithm). Throws Undecided.
  Induction(const Subject& subject, const Parameters& parameters, Meter& meter,
            const Narrowing& world = {});

  // These have been met, and together show that the invariant holds in every reachable state.
  [[nodiscard]] const std::vector<Obligation>& invariant_obligations() const { return met_; }

  // That no move from a state of the invariant violates the property, or meets its premise.
  [[nodiscard]] Obligation never_violated(std::string_view property,
                                          const Parameters& parameters) const;
  [[nodiscard]] Obligation never_applies(std::string_view property,
                                         const Parameters& parameters) const;

 private:
  [[nodiscard]] std::vector<Obligation::Section> one_move(const std::vector<Claim>& lemmas) const;

  Relation relation_;
  std::vector<Claim> invariant_;
  std::vector<Obligation> met_;
};

}  // namespace cubicheck::smt
