#include "check/check.hpp"

#include "check/replay.hpp"
#include "commands/check/check.hpp"
#include "commands/counterexamples.hpp"
#include "commands/replay/replay.hpp"
#include "fuzz/minimize.hpp"
#include "judge/criteria.hpp"

namespace cubicheck {
namespace {

commands::Case case_of(const Subject& subject, const Criteria& criteria) {
  return {subject, judge::with_design(subject, criteria), subject.arguments};
}

std::optional<Counterexample> confirmed_minimum(const Subject& subject, const Criteria& criteria,
                                                const auto& violation) {
  return commands::confirm({subject, criteria}, criteria.properties.at(0),
                           minimize(subject, criteria, violation));
}

}  // namespace

Subject model_subject(const ModelOptions& options) {
  const judge::Subject subject = judge::model_subject(options);
  return {subject.name, options, subject.make, judge::arguments_of(options)};
}

bool Tally::add(const Finding& finding, double now) {
  if (is_violated) {
    return false;
  }
  judge::Tally sum{.runs = runs, .premise_met = premise_met, .rounds_needed = rounds_needed};
  sum.add(finding);
  *this = {sum.runs, sum.premise_met, sum.rounds_needed, sum.violated > 0, now};
  return is_violated;
}

Report check(const Subject& subject, const Criteria& criteria, const CheckOptions& options) {
  *subject.crash_folder = options.out;
  return commands::check(case_of(subject, criteria), options);
}

Result result_of_search(const Subject& subject, const Criteria& criteria, std::string_view engine,
                        std::uint64_t seed, const SearchResult& found) {
  const judge::Tally tally{.runs = found.tally.runs,
                           .seed = seed,
                           .premise_met = found.tally.premise_met,
                           .violated = found.violation ? 1 : 0,
                           .rounds_needed = found.tally.rounds_needed};
  return commands::conclude_search({subject, criteria}, criteria.properties.at(0), engine,
                                   {tally, found.tally.seconds, found.violation});
}

Replay replay(const Trace& stored, const std::string& path, const Subject& subject,
              const Criteria& criteria) {
  return commands::replay(stored, path, case_of(subject, criteria));
}

Result minimize_trace(const Trace& stored, const std::string& path, const Subject& subject,
                      const Criteria& criteria) {
  return commands::minimize_trace(stored, path, case_of(subject, criteria));
}

std::optional<Counterexample> minimize_and_confirm(const Subject& subject, const Criteria& criteria,
                                                   const Schedule& violation) {
  return confirmed_minimum(subject, criteria, violation);
}

std::optional<Counterexample> minimize_and_confirm(const Subject& subject, const Criteria& criteria,
                                                   const Trace& violation) {
  return confirmed_minimum(subject, criteria, violation);
}

}  // namespace cubicheck
