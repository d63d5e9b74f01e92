#pragma once

#include <string>

#include "network/simulator/scenario.hpp"

namespace cubicheck::commands {

// Its main figures in a sentence, and then its note.
[[nodiscard]] std::string scenario_in_words(const Scenario& scenario);

}  // namespace cubicheck::commands
