#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace cubicheck {

// The numbers in the properties' statements.
struct Parameters {
  // How long the window may stay at its minimum.
  std::int64_t rounds = 8;
  // RFC 9002 §7.2.
  std::int64_t minimum_packets = 2;
};

inline constexpr std::int64_t max_rounds = 10'000;

// Parameters as a counterexample's header stores them. Unknown names are ignored, and a value out
// of range throws std::out_of_range.
[[nodiscard]] std::map<std::string, double> to_named(const Parameters& parameters);
[[nodiscard]] Parameters from_named(const std::map<std::string, double>& named);

}  // namespace cubicheck
