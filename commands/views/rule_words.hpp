#pragma once

#include <string>
#include <string_view>

namespace cubicheck::commands {

// A sentence or two on what the model does under an idle rule, given by name or as an expression.
[[nodiscard]] std::string rule_in_words(std::string_view rule);

}  // namespace cubicheck::commands
