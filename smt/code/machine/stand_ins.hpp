#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "smt/terms.hpp"

namespace cubicheck::smt::code {

// Unknowns in place of what linear arithmetic cannot say, and the facts that are known of them.
//
// The one rule: whatever the operands, the real result meets every fact. So a fact never rules out
// an execution, even if it is about a branch that is not taken.
class StandIns {
 public:
  struct Use {
    std::vector<z3::expr> operands;
    z3::expr result;
  };

  struct Fact {
    Claim claim;
    // The stand-in that it describes. A bound or the like has none.
    std::optional<z3::expr> subject;
    // It is a rough bound, which costs the solver little and often is all that a proof needs.
    bool is_rough = false;
  };

  // The result of `function`, which is the same for the same operands. `describe` is called if it
  // is new, with that function's earlier uses.
  z3::expr of(const std::string& function, const std::vector<z3::expr>& operands,
              const z3::sort& sort,
              const std::function<void(const z3::expr&, const std::vector<Use>&)>& describe);
  // The same, with no fact but that equal operands give equal results.
  z3::expr opaque(const std::string& function, const std::vector<z3::expr>& operands,
                  const z3::sort& sort);

  // While a stand-in is being described, the fact is about that one.
  void know(const std::string& about, const z3::expr& fact);
  void know_roughly(const std::string& about, const z3::expr& fact) {
    know(about, fact);
    facts_.back().is_rough = true;
  }
  [[nodiscard]] const std::vector<Fact>& facts() const { return facts_; }
  [[nodiscard]] std::vector<Claim> claims() const;

 private:
  std::map<std::string, std::vector<Use>> uses_;
  std::vector<z3::expr> being_described_;
  std::vector<Fact> facts_;
};

}  // namespace cubicheck::smt::code
