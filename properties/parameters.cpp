#include "properties/parameters.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace cubicheck {
namespace {

struct Entry {
  const char* name;
  std::int64_t Parameters::*member;
  double least;
  double most;
};

constexpr std::array entries{
    Entry{"rounds", &Parameters::rounds, 1, max_rounds},
    Entry{"minimum_packets", &Parameters::minimum_packets, 1, 1000},
};

}  // namespace

std::map<std::string, double> to_named(const Parameters& parameters) {
  std::map<std::string, double> named;
  for (const Entry& entry : entries) {
    named[entry.name] = static_cast<double>(parameters.*entry.member);
  }
  return named;
}

Parameters from_named(const std::map<std::string, double>& named) {
  Parameters parameters;
  for (const Entry& entry : entries) {
    const auto found = named.find(entry.name);
    if (found == named.end()) {
      continue;
    }
    if (found->second < entry.least || found->second > entry.most) {
      throw std::out_of_range{
          fmt::format("\"{}\" must be from {} to {}", entry.name, entry.least, entry.most)};
    }
    parameters.*entry.member = static_cast<std::int64_t>(found->second);
  }
  return parameters;
}

}  // namespace cubicheck
