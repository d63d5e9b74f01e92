#include <algorithm>
#include <array>
#include <utility>

#include "properties/idle_properties.hpp"
#include "properties/property.hpp"

namespace cubicheck {

const std::vector<Property>& catalogue() {
  static const std::vector<Property> properties = idle_properties();
  return properties;
}

const Property* find_property(std::string_view name) {
  const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const Property& property) { return property.name == name; });
  return found == catalogue().end() ? nullptr : &*found;
}

std::string missing_for(const Property& property, Features features) {
  constexpr std::array<std::pair<Features, std::string_view>, 3> reasons{{
      {feature::ssthresh, "the controller does not report ssthresh"},
      {feature::recovery_start, "the controller does not report recovery_start"},
      {feature::curve_origin, "the controller shows no origin of a cubic curve"},
  }};
  for (const auto& [feature, reason] : reasons) {
    if ((property.needs & feature & ~features) != 0) {
      return std::string{reason};
    }
  }
  return {};
}

}  // namespace cubicheck
