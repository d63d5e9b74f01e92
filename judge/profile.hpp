#pragma once

#include <map>
#include <string>

#include "properties/property.hpp"

namespace cubicheck {

// What is known of one controller: its parameters, and the findings that its owner accepts.
struct Profile {
  std::map<std::string, double> parameters;
  // Reasons, by property. A warning fails only under --strict, and a waived finding never does.
  std::map<std::string, std::string> warnings;
  std::map<std::string, std::string> waivers;
};

// The built-in model departs from the RFCs where quiche does.
[[nodiscard]] Profile model_profile(const Variant& variant);

// `criteria`, with the severities of `profile`, and without what its parameters rule out.
[[nodiscard]] Criteria excused(Criteria criteria, const Profile& profile);

// The whole catalogue, as it applies to the built-in model.
[[nodiscard]] Criteria model_criteria(const Variant& variant);

}  // namespace cubicheck
