#include "report/text_parts.hpp"

#include <algorithm>

namespace cubicheck {

Tone tone_of(const Result& result) {
  if (result.status == Status::violated) {
    return result.property.severity == Severity::error ? Tone::bad : Tone::caution;
  }
  if (result.status == Status::inconclusive) {
    return Tone::caution;
  }
  return result.status == Status::proved ? Tone::good : Tone::plain;
}

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) {
    return Tone::caution;
  }
  return verdict == Verdict::holds ? Tone::good : Tone::bad;
}

std::string assumptions_text(std::span<const Report> reports) {
  std::vector<std::string_view> seen;
  std::string text;
  for (const Report& report : reports) {
    for (const Result& result : report.results) {
      for (const std::string& assumption : result.assumptions) {
        if (std::find(seen.begin(), seen.end(), assumption) == seen.end()) {
          seen.emplace_back(assumption);
          text += wrapped(assumption, 4).replace(2, 1, "-");
        }
      }
    }
  }
  return text.empty() ? text : "\nThe proofs assume:\n" + text;
}

}  // namespace cubicheck
