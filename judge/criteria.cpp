#include "judge/criteria.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/words.hpp"

namespace cubicheck::judge {

// A trace's parameters describe its own subject. Another one shares only the patience.
std::map<std::string, double> recorded_for(const Subject& subject, const Trace& trace) {
  const bool is_alike = trace.model && subject.model
                            ? trace.model->algorithm == subject.model->algorithm &&
                                  trace.model->fast_convergence == subject.model->fast_convergence
                            : trace.model.has_value() == subject.model.has_value();
  std::map<std::string, double> recorded = trace.parameters;
  std::erase_if(recorded, [&](const auto& entry) { return !is_alike && entry.first != "rounds"; });
  return recorded;
}

Criteria criteria_for(const Subject& subject, const Choice& choice) {
  const Profile own = subject.model ? model_profile(variant_of(*subject.model)) : Profile{};
  Criteria criteria{.parameters =
                        from_named(choice.profile.parameters,
                                   from_named(choice.recorded, from_named(own.parameters)))};
  criteria.parameters.rounds = choice.rounds.value_or(criteria.parameters.rounds);

  std::vector<std::string> unknown = choice.properties;
  std::string known;
  for (const Property& property : catalogue()) {
    const auto names_it = [&](const std::string& name) { return same_word(name, property.name); };
    if (std::erase_if(unknown, names_it) > 0 || choice.properties.empty()) {
      criteria.properties.push_back(property);
    }
    known += fmt::format("\n  {}", property.name);
  }
  if (!unknown.empty()) {
    throw InputError{
        fmt::format("unknown property \"{}\". The properties are:{}", unknown[0], known)};
  }
  return excused(excused(criteria, own), choice.profile);
}

}  // namespace cubicheck::judge
