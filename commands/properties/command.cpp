#include "commands/properties/command.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "commands/views/data.hpp"
#include "commands/views/findings.hpp"
#include "commands/views/results.hpp"
#include "formats/profile_file.hpp"
#include "judge/criteria.hpp"
#include "judge/profile.hpp"

namespace cubicheck::commands {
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

report::Json parameter_value(const NamedParameter& parameter, const Parameters& parameters) {
  const double value = parameter.get(parameters);
  if (parameter.kind == NamedParameter::Kind::boolean) {
    return value != 0;
  }
  return parameter.kind == NamedParameter::Kind::real
             ? report::Json(value)
             : report::Json(static_cast<std::int64_t>(value));
}

}  // namespace

report::Document run_properties(const PropertiesRequest& request) {
  const Selection selection = select({}, request.criteria);
  const Criteria criteria = judge::criteria_for(
      {}, {selection.flags.properties,
           {},
           formats::parse_profile(selection.profile_text, selection.flags.profile)});
  report::Document document;
  for (const Property& property : criteria.properties) {
    const std::vector<std::string_view> needs = needs_of(property);
    document.add(report::Heading{
        {fmt::format("{} ({}; {}{}{})", property.name, standing_of(property), property.source,
                     needs.empty() ? "" : "; needs ", fmt::join(needs, ", "))}});
    document.add(report::Paragraph{{std::string{property.statement}}});
    document.add(report::Paragraph{{excuse_of(property)}});
    report::Json json{{"name", property.name},
                      {"severity", name_of(property.severity)},
                      {"statement", property.statement},
                      {"source", property.source},
                      {"needs", needs}};
    add_excuse(json, property);
    if (const std::string departure = model_departure(property); !departure.empty()) {
      document.add(report::Paragraph{{"A warning for the built-in model: " + departure}});
      json["model_excuse"] = departure;
    }
    document.data["properties"].push_back(json);
  }
  report::Table parameters{"lll"};
  for (const NamedParameter& parameter : named_parameters()) {
    const std::string name{parameter.name};
    const report::Json value = parameter_value(parameter, criteria.parameters);
    document.data["parameters"][name] = value;
    parameters.rows.push_back({{name}, {value.dump()}, {std::string{parameter.meaning}}});
  }
  document.add(report::Heading{{"Parameters, which --profile sets:"}});
  document.add(parameters);
  return document;
}

}  // namespace cubicheck::commands
