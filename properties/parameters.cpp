#include "properties/parameters.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace cubicheck {
namespace {

template <auto member>
constexpr NamedParameter name_parameter(std::string_view name, double least, double most,
                                        std::string_view meaning) {
  using Value = std::remove_cvref_t<decltype(Parameters{}.*member)>;
  using enum NamedParameter::Kind;
  constexpr NamedParameter::Kind if_number = std::is_integral_v<Value> ? integer : real;
  return {
      name,
      std::is_same_v<Value, bool> ? boolean : if_number,
      least,
      most,
      meaning,
      [](const Parameters& parameters) { return static_cast<double>(parameters.*member); },
      [](Parameters& parameters, double value) { parameters.*member = static_cast<Value>(value); }};
}

constexpr std::array all_parameters{
    name_parameter<&Parameters::rounds>("rounds", 1, max_rounds,
                                        "Rounds that the window may stay at its minimum"),
    name_parameter<&Parameters::minimum_packets>("minimum_packets", 1, 1000, "The minimum window"),
    name_parameter<&Parameters::maximum_packets>("maximum_packets", 1, 1e9,
                                                 "The window from which no growth is owed"),
    name_parameter<&Parameters::rounding_packets>(
        "rounding_packets", 0, 1000, "How much larger a longer pause may leave the window"),
    name_parameter<&Parameters::beta>("beta", 0.1, 0.95,
                                      "The share of the window that a loss leaves"),
    name_parameter<&Parameters::c>("c", 0.001, 1000, "The scale of the cubic curve"),
    name_parameter<&Parameters::fast_convergence>("fast_convergence", 0, 1,
                                                  "Whether fast convergence is expected"),
    name_parameter<&Parameters::reno>("reno", 0, 1, "Judge as NewReno rather than CUBIC"),
    name_parameter<&Parameters::floor_packets>("floor_packets", 0, 1000,
                                               "The lowest window that loss leads to"),
};

}  // namespace

std::span<const NamedParameter> named_parameters() { return all_parameters; }

std::map<std::string, double> to_named(const Parameters& parameters) {
  std::map<std::string, double> named;
  for (const NamedParameter& entry : all_parameters) {
    named[std::string{entry.name}] = entry.get(parameters);
  }
  return named;
}

Parameters from_named(const std::map<std::string, double>& named, Parameters base) {
  for (const NamedParameter& entry : all_parameters) {
    const auto found = named.find(std::string{entry.name});
    if (found == named.end()) {
      continue;
    }
    const double value = found->second;
    const bool is_whole = entry.kind != NamedParameter::Kind::real;
    if (std::isnan(value) || value < entry.least || value > entry.most ||
        (is_whole && value != std::floor(value))) {
      throw std::out_of_range{fmt::format("\"{}\" must be {}from {} to {}", entry.name,
                                          is_whole ? "a whole number " : "", entry.least,
                                          entry.most)};
    }
    entry.set(base, value);
  }
  return base;
}

}  // namespace cubicheck
