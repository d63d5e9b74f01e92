#pragma once

#include <span>
#include <string>

#include "check/result.hpp"
#include "report/style.hpp"

// Pieces that the list and the matrix share.
namespace cubicheck {

[[nodiscard]] Tone tone_of(const Result& result);
[[nodiscard]] Tone tone_of(Verdict verdict);

// Every assumption behind a proof in these reports, once. Empty if nothing was proved.
[[nodiscard]] std::string assumptions_text(std::span<const Report> reports);

}  // namespace cubicheck
