#include "report/properties.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "judge/profile.hpp"
#include "report/json_document.hpp"
#include "report/text.hpp"

namespace cubicheck {
namespace {

std::vector<std::string_view> needs_of(const Property& property) {
  constexpr std::array<std::pair<Features, std::string_view>, 5> names{{
      {feature::ssthresh, "ssthresh"},
      {feature::recovery_start, "recovery_start"},
      {feature::curve_origin, "the built-in model"},
      {feature::ecn, "ecn"},
      {feature::persistent_congestion, "persistent-congestion"},
  }};
  std::vector<std::string_view> needs;
  for (const auto& [feature, name] : names) {
    if ((property.needs & feature) != 0) {
      needs.push_back(name);
    }
  }
  return needs;
}

// Why the built-in CUBIC or Reno breaks the property. Empty if its profile does not say.
std::string model_departure(const Property& property) {
  Profile profile = model_profile({});
  profile.warnings.merge(model_profile({.algorithm = Algorithm::reno}).warnings);
  return profile.warnings[std::string{property.name}];
}

Json parameter_value(const NamedParameter& parameter, const Parameters& parameters) {
  const double value = parameter.get(parameters);
  if (parameter.kind == NamedParameter::Kind::boolean) {
    return value != 0;
  }
  return parameter.kind == NamedParameter::Kind::real ? Json(value)
                                                      : Json(static_cast<std::int64_t>(value));
}

}  // namespace

std::string properties_text(const Criteria& criteria, const Style& style) {
  std::string text;
  for (const Property& property : criteria.properties) {
    const std::vector<std::string_view> needs = needs_of(property);
    text += fmt::format("{} ({}; {}{}{})\n", style.paint(Tone::strong, property.name),
                        standing_of(property), property.source, needs.empty() ? "" : "; needs ",
                        fmt::join(needs, ", "));
    text += wrapped(property.statement, 2) + excuse_text(property);
    if (const std::string departure = model_departure(property); !departure.empty()) {
      text += wrapped("A warning for the built-in model: " + departure, 2);
    }
  }
  text += "\nParameters, which --profile sets:\n";
  for (const NamedParameter& parameter : named_parameters()) {
    text += fmt::format("  {:<18}{:<12}{}\n", parameter.name,
                        parameter_value(parameter, criteria.parameters).dump(), parameter.meaning);
  }
  return text;
}

std::string properties_json(const Criteria& criteria) {
  Json body{{"properties", Json::array()}};
  for (const Property& property : criteria.properties) {
    Json json{{"name", property.name},
              {"severity", name_of(property.severity)},
              {"statement", property.statement},
              {"source", property.source},
              {"needs", needs_of(property)}};
    add_excuse(json, property);
    if (const std::string departure = model_departure(property); !departure.empty()) {
      json["model_excuse"] = departure;
    }
    body["properties"].push_back(json);
  }
  for (const NamedParameter& parameter : named_parameters()) {
    body["parameters"][std::string{parameter.name}] =
        parameter_value(parameter, criteria.parameters);
  }
  return json_document(body);
}

}  // namespace cubicheck
