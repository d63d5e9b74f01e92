#pragma once

#include <string>
#include <vector>

#include "commands/diagnose/diagnose.hpp"
#include "report/junit.hpp"
#include "report/style.hpp"

// What `diagnose` found, in each form.
namespace cubicheck {

[[nodiscard]] std::string to_text(const Diagnoses& diagnoses, const Style& style);
[[nodiscard]] std::string to_json(const Diagnoses& diagnoses);
[[nodiscard]] TestSuite to_suite(const Diagnoses& diagnoses);
[[nodiscard]] std::string to_html(const Diagnoses& diagnoses);

}  // namespace cubicheck
