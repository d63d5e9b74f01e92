#include "report/text_parts.hpp"

#include <fmt/core.h>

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

std::string budget_text(const Report& report) {
  // Fewer runs than this meet the rarer corners only by luck.
  constexpr std::int64_t thin_search = 1'000;
  std::string text;
  std::int64_t runs = 0;
  for (const std::string_view engine : {engine::rapidcheck, engine::libfuzzer}) {
    Budget most;
    for (const Result& result : report.results) {
      if (result.engine == engine && result.budget && result.budget->runs > most.runs) {
        most = *result.budget;
      }
    }
    if (most.runs > 0) {
      text += fmt::format("{}{} {} runs", text.empty() ? fmt::format("seed {}, ", most.seed) : ", ",
                          engine, most.runs);
      runs += most.runs;
    }
  }
  if (text.empty()) {
    return text;
  }
  const bool is_thin = runs < thin_search && report.verdict() != Verdict::violated;
  return fmt::format(
      "  {}: {}\n{}", printable(report.subject), text,
      is_thin ? "  That is a thin search: give it more --time before you rely on it.\n" : "");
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
