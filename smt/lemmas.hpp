#pragma once

#include <string>
#include <vector>

#include "smt/symbolic.hpp"
#include "smt/world.hpp"

namespace cubicheck::smt {

// Guesses at what holds in every reachable state. None is trusted: the solver discards those that
// it cannot prove. A group may lean on the groups before it.
struct LemmaGroup {
  std::string name;
  std::vector<Claim> lemmas;

  void guess(std::string words, const Bool& premise, const Bool& conclusion) {
    lemmas.push_back({std::move(words), implies<Symbolic>(premise, conclusion).expr()});
  }
};

// Those that hold whatever the controller does.
[[nodiscard]] LemmaGroup world_lemmas(const World<Symbolic>& world);

}  // namespace cubicheck::smt
