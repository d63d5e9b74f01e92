#include "cli/criteria_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/errors.hpp"
#include "base/words.hpp"
#include "formats/profile_file.hpp"

namespace cubicheck {
namespace {

// A trace's parameters describe its own subject. Another one shares only the patience.
std::map<std::string, double> recorded_parameters(const Trace& trace, const Subject& subject) {
  const bool is_alike = trace.model && subject.model
                            ? trace.model->algorithm == subject.model->algorithm &&
                                  trace.model->fast_convergence == subject.model->fast_convergence
                            : trace.model.has_value() == subject.model.has_value();
  std::map<std::string, double> recorded = trace.parameters;
  std::erase_if(recorded, [&](const auto& entry) { return !is_alike && entry.first != "rounds"; });
  return recorded;
}

}  // namespace

void CriteriaOptions::add_to(const Command& command) {
  const Command group = command.group("Properties");
  group.option("--property", "NAME", properties, "Judge only this property; may be repeated");
  group.number("--rounds", rounds, 1, max_rounds,
               "Rounds that the window may stay at its minimum (default: 8)");
  group.option("--profile", "FILE", profile, "A TOML file of parameters and waived findings");
  group.flag("--strict", strict, "Fail on warnings too");
}

Criteria CriteriaOptions::criteria(const Subject& subject) const { return criteria(subject, {}); }

Criteria CriteriaOptions::criteria_for(const Subject& subject, const Trace& trace,
                                       const std::string& path) const {
  try {
    return criteria(subject, recorded_parameters(trace, subject));
  } catch (const std::out_of_range& error) {
    throw InputError{fmt::format("{}:1: {}", path, error.what())};
  }
}

Criteria CriteriaOptions::criteria(const Subject& subject,
                                   const std::map<std::string, double>& recorded) const {
  const Profile own = subject.model ? model_profile(variant_of(*subject.model)) : Profile{};
  const Profile given = profile.empty() ? Profile{} : formats::read_profile_file(profile);
  Parameters parameters =
      from_named(given.parameters, from_named(recorded, from_named(own.parameters)));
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
  return excused(excused(criteria, own), given);
}

}  // namespace cubicheck
