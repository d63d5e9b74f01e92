#include <algorithm>
#include <array>
#include <utility>

#include "properties/envelopes/curve_properties.hpp"
#include "properties/envelopes/growth_properties.hpp"
#include "properties/envelopes/idle_properties.hpp"
#include "properties/envelopes/reduction_properties.hpp"
#include "properties/property.hpp"

namespace cubicheck {

const std::vector<Property>& catalogue() {
  static const std::vector<Property> properties = [] {
    std::vector<Property> all;
    for (const auto group :
         {idle_properties, reduction_properties, growth_properties, curve_properties}) {
      for (Property& property : group()) {
        all.push_back(std::move(property));
      }
    }
    return all;
  }();
  return properties;
}

const Property* find_property(std::string_view name) {
  const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const Property& property) { return property.name == name; });
  return found == catalogue().end() ? nullptr : &*found;
}

std::string_view unfit_for(const Property& property, const Parameters& parameters) {
  if (property.is_for_another_algorithm || (property.is_about_cubic && parameters.reno)) {
    return "the controller is judged as NewReno, which has no cubic curve";
  }
  if (parameters.family == Family::rate && !property.holds_of_any_family) {
    return "it is about loss-based controllers";
  }
  return property.unfit_for != nullptr ? property.unfit_for(parameters) : "";
}

std::string missing_for(const Property& property, Features features) {
  Property plain = property;
  plain.unfit_for = nullptr;
  return missing_for(plain, features, {});
}

std::string missing_for(const Property& property, Features features, const Parameters& parameters) {
  if (const std::string_view reason = unfit_for(property, parameters); !reason.empty()) {
    return std::string{reason};
  }
  constexpr std::array<std::pair<Features, std::string_view>, 5> reasons{{
      {feature::ssthresh, "the controller does not report ssthresh"},
      {feature::recovery_start, "the controller does not report recovery_start"},
      {feature::curve_origin, "the controller shows no origin of a cubic curve"},
      {feature::ecn, "the controller does not take ecn events"},
      {feature::persistent_congestion, "the controller does not take persistent-congestion events"},
  }};
  for (const auto& [feature, reason] : reasons) {
    if ((property.needs & feature & ~features) != 0) {
      return std::string{reason};
    }
  }
  return {};
}

}  // namespace cubicheck
