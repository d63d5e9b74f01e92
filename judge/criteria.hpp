#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/profile.hpp"
#include "judge/trace.hpp"

namespace cubicheck::judge {

// All that a user says about how a subject is to be judged.
struct Choice {
  // In any letter case. None means all.
  std::vector<std::string> properties;
  std::optional<std::int64_t> rounds;
  Profile profile;
  // From a trace's header, or from the process that started this one. The profile overrides them.
  std::map<std::string, double> recorded;
};

// Those of a trace's parameters that hold for `subject` too.
[[nodiscard]] std::map<std::string, double> recorded_for(const Subject& subject,
                                                         const Trace& trace);

// Throws InputError for an unknown property, and std::out_of_range for a bad recorded value.
[[nodiscard]] Criteria criteria_for(const Subject& subject, const Choice& choice);

}  // namespace cubicheck::judge
