#pragma once

#include <string>

#include "commands/campaign/summary.hpp"
#include "report/junit.hpp"
#include "report/style.hpp"

// A campaign for a person, a script and a CI server.
namespace cubicheck {

// One line, without a newline.
[[nodiscard]] std::string progress_text(const campaign::Progress& progress);

[[nodiscard]] std::string to_text(const campaign::Summary& summary, const Style& style);
[[nodiscard]] std::string to_json(const campaign::Summary& summary);
[[nodiscard]] TestSuite to_suite(const campaign::Summary& summary);

}  // namespace cubicheck
