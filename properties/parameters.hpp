#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace cubicheck {

// The numbers in the properties' statements. The defaults describe RFC 9438 CUBIC.
struct Parameters {
  // How long the window may stay at its minimum.
  std::int64_t rounds = 8;
  // RFC 9002 §7.2.
  std::int64_t minimum_packets = 2;
  // No growth is owed from here on.
  std::int64_t maximum_packets = 1'000'000'000;
  // How much larger rounding may leave the window in the second run of a two-run property.
  std::int64_t rounding_packets = 1;
  // RFC 9438 §4.6, §5.1 and §4.7.
  double beta = 0.7;
  double c = 0.4;
  bool fast_convergence = true;
  // NewReno (RFC 9002 §7.3) rather than CUBIC.
  bool reno = false;
  // The lowest window to which loss was seen to take the controller, whatever it declares.
  std::int64_t floor_packets = 0;

  // The window at which a controller is at its minimum.
  [[nodiscard]] constexpr std::int64_t lowest_packets() const {
    return floor_packets > minimum_packets ? floor_packets : minimum_packets;
  }

  // Packets of growth a round, at the least: RFC 9438 §4.3.
  [[nodiscard]] constexpr double alpha() const { return reno ? 1 : 3 * (1 - beta) / (1 + beta); }
};

inline constexpr std::int64_t max_rounds = 10'000;

// A parameter as files and listings name it.
struct NamedParameter {
  enum class Kind : std::uint8_t { integer, real, boolean };

  std::string_view name;
  Kind kind;
  double least;
  double most;
  std::string_view meaning;
  double (*get)(const Parameters&);
  void (*set)(Parameters&, double);
};

[[nodiscard]] std::span<const NamedParameter> named_parameters();

// Parameters as a counterexample's header stores them, and those values applied over `base`.
// Unknown names are ignored, and a value out of range throws std::out_of_range.
[[nodiscard]] std::map<std::string, double> to_named(const Parameters& parameters);
[[nodiscard]] Parameters from_named(const std::map<std::string, double>& named,
                                    Parameters base = {});

}  // namespace cubicheck
