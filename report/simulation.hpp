#pragma once

#include <string>

#include "commands/simulate/simulation.hpp"
#include "report/html/page.hpp"
#include "report/junit.hpp"

// A simulation's results. The text and the page run each plotted run again.
namespace cubicheck {

[[nodiscard]] std::string to_text(const Simulation& simulation, const Style& style);
[[nodiscard]] std::string to_json(const Simulation& simulation);
// One row a series.
[[nodiscard]] std::string to_csv(const Simulation& simulation);
[[nodiscard]] TestSuite to_suite(const Simulation& simulation);
[[nodiscard]] Page page_of(const Simulation& simulation);

}  // namespace cubicheck
