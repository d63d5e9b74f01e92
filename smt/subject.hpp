#pragma once

#include <string>
#include <vector>

#include "smt/lemmas.hpp"

namespace cubicheck::smt {

// One number of a controller's state.
struct Cell {
  std::string name;
  z3::expr value;
  // It moves with the clock if the whole run is shifted in time.
  bool is_time = false;
};

// A controller's state. One subject's always has the same cells in the same order.
using Memory = std::vector<Cell>;

[[nodiscard]] inline Bool equal(const Memory& a, const Memory& b) {
  z3::expr_vector equalities{TermScope::context()};
  for (std::size_t i = 0; i < a.size(); ++i) {
    equalities.push_back(a[i].value == b[i].value);
  }
  return Bool{z3::mk_and(equalities)};
}

struct Answer {
  Memory memory;
  Observation<Symbolic> seen;
};

// A controller as the proofs need it: once as formulas, and once for real. Each kind of subject has
// a folder under smt/.
class Subject {
 public:
  Subject() = default;
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // What the formulas take for granted, in the words that a verdict shows.
  [[nodiscard]] virtual std::vector<std::string> assumptions() const = 0;

  // These two may leave facts with `TermScope::assume`.
  [[nodiscard]] virtual Answer start(const Connection<Symbolic>& connection) const = 0;
  [[nodiscard]] virtual Answer step(const Connection<Symbolic>& connection, const Memory& memory,
                                    const Move<Symbolic>& move) const = 0;
  // Variables whose names start with `name`.
  [[nodiscard]] virtual Memory any_memory(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<LemmaGroup> candidate_lemmas(const World<Symbolic>& world,
                                                                 const Memory& memory) const = 0;

  // The real controller, on which every trace is confirmed.
  [[nodiscard]] virtual Controller& controller() = 0;
  // Its state now, as constants.
  [[nodiscard]] virtual Memory controller_memory() const = 0;
  // Tells apart those of its states that show the same but will soon take different branches.
  [[nodiscard]] virtual int controller_mode() const = 0;
};

}  // namespace cubicheck::smt
