#include "judge/criteria.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/words.hpp"
#include "judge/deadline.hpp"
#include "judge/design.hpp"
#include "judge/rate_probe.hpp"

namespace cubicheck::judge {
namespace {

using Named = std::map<std::string, double>;
using Origin = Design::Origin;
using IfAbsent = NamedParameter::IfAbsent;

const NamedParameter* parameter_named(std::string_view name) {
  const auto all = named_parameters();
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const NamedParameter& entry) { return entry.name == name; });
  return found == all.end() ? nullptr : &*found;
}

void lay_over(Criteria& criteria, const Named& named, Origin origin) {
  Parameters& design = criteria.parameters = from_named(named, criteria.parameters);
  if (origin == Origin::declared) {
    design.declares_hystart = named.contains("hystart") ? design.hystart : design.declares_hystart;
    design.declares_prr = named.contains("prr") ? design.prr : design.declares_prr;
    design.declares_undo = named.contains("undo") ? design.undo : design.declares_undo;
  }
  for (const auto& [name, value] : named) {
    if (parameter_named(name) != nullptr) {
      criteria.design.origins[name] = origin;
    }
  }
}

// Whether a curve that is judged by one design can be held against a controller of the other. The
// limits are twice what the probes can be out by.
bool agrees(const Parameters& judged, const Parameters& found) {
  const double ratio = judged.c / found.c;
  return judged.reno == found.reno && std::abs(judged.beta - found.beta) < 0.035 &&
         (judged.reno || (ratio > 0.79 && ratio < 1.26));
}

void note_rejected(Criteria& criteria, const std::string& name, std::optional<double> found) {
  const NamedParameter& parameter = *parameter_named(name);
  const std::string used = parameter.spelled(parameter.get(criteria.parameters));
  std::string note = fmt::format("The probes could not tell {}, so {} is used.", name, used);
  if (name == "family") {
    note = "The probes found neither CUBIC's growth nor NewReno's.";
  } else if (found) {
    note = fmt::format("The probes measured {} = {}, which is not plausible, so it is not used.",
                       name, *found);
  }
  criteria.design.rejected[name] = found;
  criteria.design.notes.push_back(note);
}

void note_departures(Criteria& criteria) {
  const Parameters& design = criteria.parameters;
  const Parameters rfc{.beta = design.rfc_beta()};
  for (const char* name : {"beta", "c", "minimum_packets", "fast_convergence"}) {
    const NamedParameter& parameter = *parameter_named(name);
    if (parameter.get(design) != parameter.get(rfc)) {
      criteria.design.notes.push_back(fmt::format(
          "The probes measured {} = {}, where the RFC recommends {}.", name,
          parameter.spelled(parameter.get(design)), parameter.spelled(parameter.get(rfc))));
    }
  }
}

// Fills in what `criteria` leaves open. With a profile, that is none of the released parameters.
void add_measured(Criteria& criteria, const Subject& subject, bool has_profile) {
  Parameters& design = criteria.parameters;
  const Measurement found =
      design.is_rate_based() ? Measurement{} : measure(*subject.make(), criteria.world);
  design.follows_link =
      found.parameters.follows_link && design.family == Family::unnamed && !design.reno;
  design.is_measured = !has_profile;
  if (design.is_rate_based()) {
    measure_rate_design(*subject.make(), criteria);
    // The other parameters describe cuts and curves.
    criteria.design.origins["is_measured"] = Origin::measured;
    return;
  }
  criteria.design.recognised = found.recognised;
  if (found.parameters.follows_link) {
    criteria.design.notes.emplace_back(
        R"(The probes found a rate-based controller. If it is one, declare family = "rate".)");
    design.fits_family = false;
    return;
  }
  const auto is_open = [&](const NamedParameter& parameter) {
    return !criteria.design.origins.contains(std::string{parameter.name}) &&
           (!has_profile || parameter.if_absent != IfAbsent::keeps_default);
  };
  for (const auto& [name, value] : found.rejected) {
    if (is_open(*parameter_named(name))) {
      criteria.design.rejected[name] = value;
    }
  }
  for (const NamedParameter& parameter : named_parameters()) {
    const std::string name{parameter.name};
    const bool has_probe = name != "family" && name != "rounds" && name != "rounding_packets" &&
                           !name.starts_with("declares_") && name != "names_times" &&
                           !parameter.is_about_rates;
    if (is_open(parameter) && has_probe) {
      parameter.set(design, parameter.get(found.parameters));
      if (!criteria.design.rejected.contains(name)) {
        criteria.design.origins[name] = Origin::measured;
      }
    }
  }
  for (const auto& [name, value] : std::map{criteria.design.rejected}) {
    note_rejected(criteria, name, value);
  }
  // The probes' own value was copied with the others.
  design.is_measured = !has_profile;

  // A value that was not adopted is judged as the RFC's, and is meant to fail.
  Parameters compared = found.parameters;
  compared.beta = found.rejected.contains("beta") ? design.beta : compared.beta;
  compared.c = found.rejected.contains("c") ? design.c : compared.c;
  design.fits_family &= agrees(design, compared);
  // Only a named family makes errors of a cut or a floor that no stack is known to choose.
  design.fits_family &= !criteria.design.rejected.contains("beta") &&
                        !criteria.design.rejected.contains("minimum_packets");
  if (!has_profile) {
    note_departures(criteria);
  }
}

// A profile that contradicts an earlier design, and names no family itself, takes away that one's.
void lay_profile_over(Criteria& criteria, const Profile& profile) {
  const Parameters earlier = criteria.parameters;
  lay_over(criteria, profile.parameters, Origin::declared);
  Parameters& design = criteria.parameters;
  if (!profile.parameters.contains("family") && !agrees(design, earlier)) {
    design.family = Family::unnamed;
    design.fits_family = false;
  }
  design.is_measured &= !profile.is_given;
  criteria.design.never_future = profile.never_future;
  design.names_times = !profile.never_future.empty();
}

std::vector<Property> selected(const std::vector<std::string>& names) {
  std::vector<std::string_view> known;
  std::vector<Property> properties;
  for (const Property& property : catalogue()) {
    known.push_back(property.name);
    const auto names_it = [&](const std::string& name) {
      return same_word(name, property.name) ||
             (!name.empty() && same_word(name, property.far_form_of));
    };
    if (names.empty() || std::any_of(names.begin(), names.end(), names_it)) {
      properties.push_back(property);
    }
  }
  for (const std::string& name : names) {
    if (find_property(lowered(name)) == nullptr) {
      throw InputError{
          fmt::format("unknown property \"{}\". The nearest is \"{}\". The properties are:\n  {}",
                      printable(name), nearest_word(name, known), fmt::join(known, "\n  "))};
    }
  }
  return properties;
}

// A caller's own choice of severity stands.
void set_severities(Criteria& criteria) {
  Parameters& design = criteria.parameters;
  design.fits_family =
      design.family == Family::unnamed ? design.fits_family : design.names_family();
  for (Property& property : criteria.properties) {
    if (property.ground != nullptr && property.excuse.empty() &&
        property.severity == severity_on(*property.ground, {})) {
      property.severity = severity_on(*property.ground, criteria.parameters);
    }
  }
}

Profile own_profile(const Subject& subject) {
  return subject.model ? model_profile(variant_of(*subject.model)) : Profile{};
}

}  // namespace

// A trace's parameters describe its own subject. Another one shares only the patience, and another
// variant of the model only what a profile of the first release could say.
Named recorded_for(const Subject& subject, const Trace& trace) {
  const bool are_models = trace.model && subject.model;
  const bool is_alike = are_models
                            ? trace.model->algorithm == subject.model->algorithm &&
                                  trace.model->fast_convergence == subject.model->fast_convergence
                            : trace.model.has_value() == subject.model.has_value();
  const bool is_variant = are_models && trace.model->rollback != subject.model->rollback;
  Named recorded = trace.parameters;
  std::erase_if(recorded, [&](const auto& entry) {
    const NamedParameter* parameter = parameter_named(entry.first);
    return (!is_alike && entry.first != "rounds") ||
           (is_variant && parameter != nullptr && parameter->if_absent != IfAbsent::keeps_default);
  });
  return recorded;
}

Criteria criteria_for(const Subject& subject, const Choice& choice) {
  const Profile own = own_profile(subject);
  Criteria criteria{.properties = selected(choice.properties), .world = choice.profile.world};
  lay_over(criteria, own.parameters, Origin::declared);
  if (choice.recorded.contains("family")) {
    lay_over(criteria, choice.recorded, Origin::recorded);
  } else {
    // A trace of the first release holds a profile of that release.
    lay_profile_over(criteria, {.parameters = choice.recorded});
  }
  lay_profile_over(criteria, choice.profile);
  if (choice.rounds) {
    lay_over(criteria, {{"rounds", static_cast<double>(*choice.rounds)}}, Origin::declared);
  }
  if (subject.make && !criteria.design.origins.contains("is_measured")) {
    const bool has_profile = choice.profile.is_given || !choice.profile.parameters.empty() ||
                             choice.recorded.contains("beta");
    try {
      add_measured(criteria, within(subject, choice.seconds), has_profile);
    } catch (const OutOfTime&) {
      criteria.parameters.is_unknown = true;
      criteria.design.notes.emplace_back("The probes ran out of time, so nothing can be judged.");
    }
  } else if (!subject.make && !subject.model) {
    criteria.parameters.fits_family = true;
  }
  if (criteria.parameters.is_rate_based() && !criteria.design.origins.contains("minimum_packets")) {
    // Loss may leave BBR one packet (draft-ietf-ccwg-bbr §5.6.4.4).
    criteria.parameters.minimum_packets = 1;
  }
  set_severities(criteria);
  return excused(excused(criteria, own), choice.profile);
}

Criteria with_design(const Subject& subject, Criteria criteria) {
  if (!criteria.design.origins.empty()) {
    return criteria;
  }
  Profile given{.parameters = to_named(criteria.parameters), .is_given = true};
  std::erase_if(given.parameters, [&](const auto& entry) {
    const NamedParameter& parameter = *parameter_named(entry.first);
    const bool was_released = parameter.if_absent == IfAbsent::keeps_default &&
                              !parameter.is_about_rates && entry.first != "family";
    return !was_released && entry.second == parameter.get({});
  });
  given.world = criteria.world;
  Criteria resolved = criteria_for(subject, {.profile = given});
  resolved.properties = std::move(criteria.properties);
  set_severities(resolved);
  return excused(std::move(resolved), own_profile(subject));
}

}  // namespace cubicheck::judge
