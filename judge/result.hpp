#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/tally.hpp"
#include "judge/trace.hpp"
#include "properties/property.hpp"

namespace cubicheck {

enum class Status : std::uint8_t { proved, violated, nothing_found, inconclusive, not_applicable };
enum class Verdict : std::uint8_t { holds, violated, inconclusive };

namespace engine {
inline constexpr std::string_view rapidcheck = "rapidcheck";
inline constexpr std::string_view libfuzzer = "libfuzzer";
inline constexpr std::string_view z3 = "z3";
inline constexpr std::string_view replay = "replay";
inline constexpr std::string_view simulate = "simulate";
// Both search engines, with their runs pooled.
inline constexpr std::string_view campaign = "campaign";
}  // namespace engine

// A stem and a loop after which the controller's state repeats, shifted by `period`.
struct Lasso {
  std::size_t stem_events = 0;
  std::size_t loop_events = 0;
  Time period;
};

// How long the window stays at its minimum if a trace's last round goes on.
struct Stall {
  // The events before the first stalled round.
  std::size_t lead_in = 0;
  std::optional<Lasso> lasso;
  // Without a lasso: how long it lasted, or how long it was watched if it did not end.
  bool ends = false;
  std::int64_t rounds = 0;
  Time duration;
};

// What variations of a trace show of the fault behind its violation.
struct Kinship {
  // As `Trace::violations`.
  std::map<std::string, std::size_t> violations;
  // The same events at another time of day do not have the violation.
  bool depends_on_clock = false;
};

struct Counterexample {
  Trace trace;
  // The index of the first bad event.
  std::size_t event = 0;
  // Sentences. The first says what is wrong.
  std::vector<std::string> explanation;
  std::optional<Stall> stall;
  std::string path;
  // The words after `cubicheck` of the command that reproduces it.
  std::vector<std::string> command;
  Circumstances circumstances = 0;
  Kinship kinship;
  // Of a property that compares two runs: the one with the longer pause or the later clock.
  std::optional<Trace> second_run;
};

// Where a violation stands to an older build.
enum class Change : std::uint8_t { is_new, known, fixed };

// One engine's word on one property.
struct Result {
  Property property;
  std::string_view engine;
  Status status = Status::inconclusive;
  double seconds = 0;
  // Why it is inconclusive or does not apply.
  std::string reason;
  std::vector<std::string> assumptions;
  std::optional<judge::Tally> budget;
  // For a bound in rounds: the least that is proved, or the most that any run needed.
  std::int64_t rounds = 0;
  std::optional<Counterexample> counterexample;
  std::optional<Change> change;
  // Unless it is, a proof that is not reached leaves the verdict to search.
  bool is_required = true;
};

// What a command judges besides properties, such as that every download finishes.
struct Check {
  std::string name;
  Status status = Status::nothing_found;
  // A sentence.
  std::string message;
  Severity severity = Severity::error;
  // The words after `cubicheck` of a command that shows it again.
  std::vector<std::string> command;
};

struct Report {
  std::string subject;
  std::vector<Result> results;
  // Warnings fail too.
  bool strict = false;
  std::vector<Check> checks;
  // The properties that no chosen engine can handle.
  std::vector<std::string_view> not_tried;
  // What was odd about the input.
  std::vector<std::string> warnings;
  // The older build, if there is one, and its violations that this one does not share.
  std::string against;
  std::vector<Result> fixed;
  // If a library that was built with coverage was searched.
  std::optional<judge::Coverage> coverage;
  // What the subject takes and shows, if it was searched.
  std::optional<Features> features;

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool is_gating(const Property& property) const {
    return (strict && !property.is_waived) || property.severity == Severity::error;
  }
  // Whether it is a violation that fails the command.
  [[nodiscard]] bool fails_on(const Result& result) const {
    return result.status == Status::violated && is_gating(result.property) &&
           result.change.value_or(Change::is_new) == Change::is_new;
  }
  // Each property's results, in the order in which properties first appear.
  [[nodiscard]] std::vector<std::vector<const Result*>> by_property() const;
  [[nodiscard]] std::vector<const Result*> results_for(const Property& property) const;
};

namespace judge {

// What tells a property from the others of some criteria.
[[nodiscard]] std::string key_of(const Property& property);
// The catalogue's property, or a twin of it with no reason yet. Nothing if `key` is neither's.
[[nodiscard]] std::optional<Property> property_with_key(std::string_view key);

// What some runs amount to, short of a counterexample. A search must have met the premise often
// enough, where given runs, of a trace or a scenario, need not meet it at all.
[[nodiscard]] Result result_of_search(const Property& property, std::string_view engine,
                                      const Tally& tally);
[[nodiscard]] Result result_of_given_runs(const Property& property, std::string_view engine,
                                          const Tally& tally);

}  // namespace judge

// The result that says the most: a violation, with the shortest trace, before a proof, and so on.
[[nodiscard]] const Result& strongest(const std::vector<const Result*>& results);

[[nodiscard]] std::string_view name_of(Status status);
[[nodiscard]] std::string_view name_of(Verdict verdict);
[[nodiscard]] std::string_view name_of(Change change);
[[nodiscard]] std::string_view name_of(Severity severity);

}  // namespace cubicheck
