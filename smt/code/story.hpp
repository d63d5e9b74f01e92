#pragma once

#include "smt/code/turn.hpp"

namespace cubicheck::smt::code {

// What the turn does in a model, in the user's own names and lines: "a send at 9 us, from a = 1,
// sets a to 2 (cubic.c:12)". The state need not be one that a run can reach.
[[nodiscard]] std::string story_of(const Setting& setting, const Turn& turn, const Model& model);

}  // namespace cubicheck::smt::code
