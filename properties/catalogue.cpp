#include <algorithm>
#include <array>
#include <utility>

#include "properties/envelopes/allowance_properties.hpp"
#include "properties/envelopes/curve_properties.hpp"
#include "properties/envelopes/event_properties.hpp"
#include "properties/envelopes/growth_properties.hpp"
#include "properties/envelopes/hystart_properties.hpp"
#include "properties/envelopes/idle_properties.hpp"
#include "properties/envelopes/reduction_properties.hpp"
#include "properties/envelopes/undo_properties.hpp"
#include "properties/pacing/pacing_properties.hpp"
#include "properties/property.hpp"
#include "properties/rate/rate_properties.hpp"

namespace cubicheck {

const std::vector<Property>& catalogue() {
  static const std::vector<Property> properties = [] {
    std::vector<Property> all;
    for (const auto group :
         {idle_properties, reduction_properties, growth_properties, curve_properties,
          hystart_properties, allowance_properties, undo_properties, event_properties,
          pacing_properties, rate::output_properties, rate::response_properties,
          rate::probing_properties}) {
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
  if (property.is_about_cubic && parameters.family == Family::other) {
    return "the profile says that the controller is not CUBIC";
  }
  if (parameters.is_rate_based() != property.is_about_rates && !property.holds_of_any_family) {
    return property.is_about_rates ? "it is about rate-based controllers"
                                   : "it is about loss-based controllers";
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
  for (const NamedFeature& feature : named_features) {
    if ((property.lacking(features) & feature.bit) != 0) {
      return "the controller " + std::string{feature.if_missing};
    }
  }
  return {};
}

}  // namespace cubicheck
