#pragma once

#include <span>
#include <string>

#include "judge/result.hpp"
#include "report/style.hpp"

// Pieces that the list and the matrix share.
namespace cubicheck {

[[nodiscard]] Tone tone_of(const Result& result);
[[nodiscard]] Tone tone_of(Verdict verdict);

// A line on how many runs each search made. Empty if there was none.
[[nodiscard]] std::string budget_text(const Report& report);

// Every assumption behind a proof in these reports, once. Empty if nothing was proved.
[[nodiscard]] std::string assumptions_text(std::span<const Report> reports);

}  // namespace cubicheck
