#pragma once

#include <vector>

#include "smt/lemmas.hpp"
#include "smt/quiche/arithmetic.hpp"

namespace cubicheck::smt::quiche {

// The same for every idle rule.
[[nodiscard]] std::vector<LemmaGroup> candidate_lemmas(const World<Symbolic>& world,
                                                       const State<Abstract>& model);

}  // namespace cubicheck::smt::quiche
