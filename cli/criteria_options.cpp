#include "cli/criteria_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/idle_rule_parser.hpp"
#include "network/errors.hpp"

namespace cubicheck {

void CriteriaOptions::add_to(const Command& command) {
  const Command group = command.group("Properties");
  group.option("--property", "NAME", properties, "Judge only this property; may be repeated");
  group.number("--rounds", rounds, 1, max_rounds,
               "Rounds that the window may stay at its minimum (default: 8)");
  group.flag("--strict", strict, "Fail on warnings too");
}

Criteria CriteriaOptions::criteria(const Subject& subject) const { return criteria(subject, {}); }

Criteria CriteriaOptions::criteria_for(const Subject& subject, const Trace& trace,
                                       const std::string& path) const {
  try {
    return criteria(subject, from_named(trace.parameters));
  } catch (const std::out_of_range& error) {
    throw InputError{fmt::format("{}:1: {}", path, error.what())};
  }
}

Criteria CriteriaOptions::criteria(const Subject& /*subject*/, Parameters parameters) const {
  parameters.rounds = rounds.value_or(parameters.rounds);
  Criteria criteria{.parameters = parameters};
  std::vector<std::string> unknown = properties;
  std::string known;
  for (const Property& property : catalogue()) {
    const auto names_it = [&](const std::string& name) { return same_word(name, property.name); };
    if (std::erase_if(unknown, names_it) > 0 || properties.empty()) {
      criteria.properties.push_back(property);
    }
    known += fmt::format("\n  {}", property.name);
  }
  if (!unknown.empty()) {
    throw InputError{
        fmt::format("unknown property \"{}\". The properties are:{}", unknown[0], known)};
  }
  return criteria;
}

}  // namespace cubicheck
