#include "cli/criteria_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/errors.hpp"
#include "formats/profile_file.hpp"
#include "judge/criteria.hpp"

namespace cubicheck {

void CriteriaOptions::add_to(const Command& command) {
  const Command group = command.group("Properties");
  group.option("--property", "NAME", properties, "Judge only this property; may be repeated");
  group.number("--rounds", rounds, 1, max_rounds,
               "Rounds that the window may stay at its minimum (default: 8)");
  group.option("--profile", "FILE", profile, "A TOML file of parameters and waived findings");
  group.flag("--strict", strict, "Fail on warnings too");
}

Criteria CriteriaOptions::criteria(const judge::Subject& subject) const {
  return criteria(subject, {});
}

Criteria CriteriaOptions::criteria_for(const judge::Subject& subject, const Trace& trace,
                                       const std::string& path) const {
  try {
    return criteria(subject, judge::recorded_for(subject, trace));
  } catch (const std::out_of_range& error) {
    throw InputError{fmt::format("{}:1: {}", path, error.what())};
  }
}

Criteria CriteriaOptions::criteria(const judge::Subject& subject,
                                   const std::map<std::string, double>& recorded) const {
  return judge::criteria_for(
      subject, {properties, rounds,
                profile.empty() ? Profile{} : formats::read_profile_file(profile), recorded});
}

}  // namespace cubicheck
