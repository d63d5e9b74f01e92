#include "commands/views/design.hpp"

#include <fmt/format.h>

#include <array>

namespace cubicheck::commands {
namespace {

using Origin = Design::Origin;

constexpr std::array origin_names{"default", "declared", "measured", "recorded"};

// The family has a sentence of its own, and a switch that is off goes without saying.
bool is_worth_saying(const NamedParameter& parameter, const Parameters& design) {
  if (parameter.name == "family" || parameter.name == "reno") {
    return false;
  }
  if (design.is_rate_based() || design.family == Family::other) {
    return parameter.get(design) != parameter.get({});
  }
  return parameter.name == "beta" || (parameter.name == "c" && !design.reno) ||
         parameter.get(design) != parameter.get({});
}

std::string_view family_of(const Parameters& design) {
  if (design.is_rate_based()) {
    return "rate-based";
  }
  if (design.family == Family::other) {
    return "a window-based design of another family";
  }
  return design.reno ? "NewReno" : "CUBIC";
}

std::string world_of(report::Json& data, const Narrowing& world) {
  std::vector<std::string> ranges;
  Narrowing::for_each_member([&](const char* name, auto member) {
    if (const auto& range = world.*member) {
      data["world"][name] = {range->least, range->most};
      ranges.push_back(fmt::format("{} {} to {}", name, range->least, range->most));
    }
  });
  Narrowing::for_each_switch([&](const char* name, auto member) {
    if (world.*member) {
      data["world"][name] = true;
      ranges.emplace_back(name);
    }
  });
  return ranges.empty() ? "" : fmt::format(" Narrowed to {}.", fmt::join(ranges, ", "));
}

}  // namespace

report::Json value_of(const NamedParameter& parameter, const Parameters& design) {
  const report::Json value = report::Json::parse(parameter.spelled(parameter.get(design)));
  return value.is_string() && value.get<std::string>().empty() ? report::Json{} : value;
}

void add_design(report::Document& document, const Criteria& criteria) {
  const Parameters& design = criteria.parameters;
  std::array<std::vector<std::string>, origin_names.size()> said;
  for (const NamedParameter& parameter : named_parameters()) {
    if (parameter.if_absent == NamedParameter::IfAbsent::cannot_be_declared ||
        (parameter.is_about_rates && !design.is_rate_based())) {
      continue;
    }
    const std::string name{parameter.name};
    const auto found = criteria.design.origins.find(name);
    const auto origin = static_cast<std::size_t>(
        found == criteria.design.origins.end() ? Origin::preset : found->second);
    const report::Json value = value_of(parameter, design);
    document.data["design"][name] = {{"value", value}, {"origin", origin_names.at(origin)}};
    if (is_worth_saying(parameter, design)) {
      const std::string word = value.is_string() ? value.get<std::string>() : value.dump();
      said.at(origin).push_back(value == true ? name : fmt::format("{} {}", name, word));
    }
  }
  std::string text = fmt::format("Judged as {}{}", family_of(design),
                                 design.family != Family::unnamed ? "" : ", with no family named");
  for (std::size_t origin = 0; origin < said.size(); ++origin) {
    if (!said.at(origin).empty()) {
      text += fmt::format("; {}: {}", origin_names.at(origin), fmt::join(said.at(origin), ", "));
    }
  }
  document.add(report::Heading{});
  document.add(report::Heading{{"The design that was judged"}}, report::Shown::on_page);
  document.add(report::Paragraph{{text + "." + world_of(document.data, criteria.world)}});
  if (!criteria.design.notes.empty()) {
    document.data["design_notes"] = criteria.design.notes;
    document.add(report::Paragraph{
        {fmt::format("{}", fmt::join(criteria.design.notes, " ")), Tone::caution}});
  }
}

}  // namespace cubicheck::commands
