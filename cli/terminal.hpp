#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string_view>

#include "commands/outputs.hpp"
#include "report/document.hpp"

namespace cubicheck {

// Writes the document wherever the flags say, and returns its exit status.
[[nodiscard]] int emit(const report::Document& document, const commands::OutputFlags& flags);

// One line on standard error that rewrites itself. Away from a terminal, a line is logged this
// often instead.
[[nodiscard]] commands::Progress progress_line(double seconds_between_logged_lines = HUGE_VAL);
void clear_progress();
// A line on standard error that stays.
void log_line(std::string_view text);

}  // namespace cubicheck
