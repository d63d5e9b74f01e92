#pragma once

#include <string>
#include <vector>

#include "commands/replay/replay.hpp"
#include "judge/result.hpp"

// Results for a script: one object and a newline. docs/formats.md lists the keys.
namespace cubicheck {

[[nodiscard]] std::string to_json(const Report& report);
[[nodiscard]] std::string to_json(const Replay& replay);
[[nodiscard]] std::string to_json(const std::vector<Report>& reports);

}  // namespace cubicheck
