#pragma once

#include <string>

#include "commands/diff/diff.hpp"
#include "report/style.hpp"

namespace cubicheck {

[[nodiscard]] std::string to_text(const Diff& diff, const Style& style);
[[nodiscard]] std::string to_json(const Diff& diff);

}  // namespace cubicheck
