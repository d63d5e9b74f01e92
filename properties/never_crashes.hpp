#pragma once

#include "base/words.hpp"
#include "properties/property.hpp"

namespace cubicheck {

// Only a proof judges it, so it has no monitor and is not in `catalogue()`. In a search, a crash
// ends the command.
inline const Property never_crashes =
    grounded({.name = "never-crashes",
              .statement = "The code never crashes, panics, has undefined behaviour or gives an "
                           "answer that is refused.",
              .source = "Only for a proof of your own code",
              .ground = &ground::unintended,
              .holds_of_any_family = true});

[[nodiscard]] inline bool names_never_crashes(std::string_view typed) {
  return same_word(typed, never_crashes.name);
}

}  // namespace cubicheck
