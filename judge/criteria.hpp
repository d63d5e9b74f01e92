#pragma once

#include <limits>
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
  // How long the probes of a slow subject may take.
  double seconds = std::numeric_limits<double>::infinity();
};

// Those of a trace's parameters that hold for `subject` too.
[[nodiscard]] std::map<std::string, double> recorded_for(const Subject& subject,
                                                         const Trace& trace);

// Resolves the design: the model's own profile, then what is recorded, then the user's profile, and
// probes for the rest. Throws InputError for an unknown property, and std::out_of_range for a bad
// recorded value.
[[nodiscard]] Criteria criteria_for(const Subject& subject, const Choice& choice);

// The same for criteria that a caller has put together, whose parameters count as a profile.
[[nodiscard]] Criteria with_design(const Subject& subject, Criteria criteria);

}  // namespace cubicheck::judge
