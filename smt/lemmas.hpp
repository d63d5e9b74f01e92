#pragma once

#include <string>
#include <vector>

#include "smt/symbolic.hpp"
#include "smt/world.hpp"

namespace cubicheck::smt {

struct LemmaGroup {
  std::string name;
  std::vector<Claim> lemmas;
};

// Guesses at what holds in every reachable state, the same for every rule. None is trusted: the
// solver discards those that it cannot prove. A group may lean on the groups before it.
[[nodiscard]] std::vector<LemmaGroup> candidate_lemmas(const World<Symbolic>& world);

}  // namespace cubicheck::smt
