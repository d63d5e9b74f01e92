#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "properties/ground.hpp"
#include "properties/inflation.hpp"
#include "properties/monitor.hpp"

namespace cubicheck {

enum class Severity : std::uint8_t { error, warning };

// A second run of the same events, in which the windows should be the same.
enum class Rerun : std::uint8_t { none, shifted_clock, with_neighbour };

struct Property {
  std::string_view name;
  Severity severity = Severity::error;
  std::string_view statement;
  // Where an RFC asks for it.
  std::string_view source;
  Features needs = 0;
  // One of these is set: a monitor of one run, or a comparison of two.
  std::unique_ptr<Monitor> (*make_monitor)() = nullptr;
  Comparison (*compare)(const Parameters&, const Observation<>& shorter,
                        const Observation<>& longer) = nullptr;
  Occasions occasions = occasion::any;
  // Its monitor says how long the calm at the end of a schedule goes on.
  bool sets_calm = false;
  bool is_about_cubic = false;

  // Set by a profile: why a violation is only a warning, whether even --strict lets it pass, and
  // whether the property is for another algorithm than the subject's.
  std::string excuse;
  bool is_waived = false;
  bool is_for_another_algorithm = false;

  const Ground* ground = nullptr;
  // Properties of one topic are views of one thing.
  std::string_view topic;
  // The property that any departure breaks, if only a gross one breaks this.
  std::string_view far_form_of;
  // Why it says nothing about a design, in words. Empty if it does.
  std::string_view (*unfit_for)(const Parameters&) = nullptr;
  bool holds_of_any_family = false;
  // Of a comparison: it leaves out the pauses that the design does not notice.
  bool spares_short_pauses = false;
  // It is a narrower or stricter case of another property of its topic, and names a circumstance
  // that is to blame only if that one holds.
  bool is_special_case = false;
  // In place of a monitor or a comparison.
  Rerun rerun = Rerun::none;
  // Its premise takes a longer slow start than search otherwise draws.
  bool needs_long_slow_start = false;

  // A known finding is a twin of its property. The twin reports only the violations that come in
  // all of these circumstances, and the original all but those of its twins.
  std::optional<Circumstances> known_when;
  std::vector<Circumstances> known_elsewhere;

  // It says nothing about a loss-based controller.
  bool is_about_rates = false;

  // Of a twin: its entry's place in the profile, from 1.
  std::size_t known_place = 0;

  // Beside all of `needs`, it needs one of these, if there are any.
  Features needs_one_of = 0;
  // Its monitor compares one path with the next. Any other starts afresh on a new path.
  bool spans_paths = false;
  // Why no run can decide it for a design, as words that follow "because". Empty if runs can.
  std::string_view (*undecided_for)(const Parameters&) = nullptr;

  // The features that it needs and that are not among these.
  [[nodiscard]] Features lacking(Features features) const {
    return (needs & ~features) | ((needs_one_of & features) == 0 ? needs_one_of : 0);
  }

  [[nodiscard]] bool reports(Circumstances circumstances) const {
    const auto hold = [&](Circumstances when) { return (circumstances & when) == when; };
    return known_when ? hold(*known_when)
                      : std::none_of(known_elsewhere.begin(), known_elsewhere.end(), hold);
  }
};

[[nodiscard]] inline Severity severity_on(const Ground& ground, const Parameters& parameters) {
  return ground.is_error(parameters) ? Severity::error : Severity::warning;
}

// `property`, with the severity that its ground gives it for RFC 9438 CUBIC.
[[nodiscard]] inline Property grounded(Property property) {
  if (property.ground != nullptr) {
    property.severity = severity_on(*property.ground, {});
  }
  return property;
}

// The property that `Watcher` monitors, on its `occasions`.
template <class Watcher>
[[nodiscard]] Property watched_by(Property property) {
  property.make_monitor = MonitorOf<Watcher>::make;
  property.occasions = Watcher::occasions;
  property.sets_calm = requires(Watcher watcher, Scene scene) { watcher.is_waiting(scene); };
  return grounded(std::move(property));
}

// The property of a statement that can also be proved.
template <class Value, auto describe, Occasions occasions = occasion::notable>
[[nodiscard]] Property stated_by(Property property) {
  property.name = Value::name;
  return watched_by<Provable<Value, describe, occasions>>(std::move(property));
}

// How the parameters came to be.
struct Design {
  enum class Origin : std::uint8_t { preset, declared, measured, recorded };

  // By parameter. One that is absent has its default.
  std::map<std::string, Origin> origins;
  // Sentences on what the probes could not tell, would not adopt, or found to differ from the RFC.
  std::vector<std::string> notes;
  // The parameters that the probes could not tell, or measured as something too implausible to
  // adopt.
  std::map<std::string, std::optional<double>> rejected;
  // The controller's own variables that are times.
  std::vector<std::string> never_future;
  // Those of `hystart`, `prr` and `undo` that the probes found in the form that its RFC gives.
  std::vector<std::string> recognised;
};

// What a stack supports. Search stays within it.
struct Narrowing {
  struct Range {
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  std::optional<Range> mss;
  std::optional<Range> rtt_us;
  // In packets.
  std::optional<Range> initial_window;
  std::optional<Range> duration_us;

  // No `mss` event lowers the packet size.
  bool mss_only_grows = false;
  // Every connection has `Connection::may_pass_window`.
  bool may_pass_window = false;

  // Calls `visit` with the name of, and a pointer to, each range.
  static constexpr void for_each_member(auto&& visit) {
    visit("mss", &Narrowing::mss);
    visit("rtt_us", &Narrowing::rtt_us);
    visit("initial_window", &Narrowing::initial_window);
    visit("duration_us", &Narrowing::duration_us);
  }
  // The same for each switch.
  static constexpr void for_each_switch(auto&& visit) {
    visit("mss_only_grows", &Narrowing::mss_only_grows);
    visit("may_pass_window", &Narrowing::may_pass_window);
  }
};

// What a subject is judged by.
struct Criteria {
  std::vector<Property> properties;
  Parameters parameters;
  Design design;
  Narrowing world;

  [[nodiscard]] Criteria only(const Property& property) const {
    return {{property}, parameters, design, world};
  }
};

[[nodiscard]] const std::vector<Property>& catalogue();

// Null if there is none of that name.
[[nodiscard]] const Property* find_property(std::string_view name);

// Why `property` says nothing about a controller of this design, in words. Empty if it does.
[[nodiscard]] std::string_view unfit_for(const Property& property, const Parameters& parameters);

// Why `property` does not apply to a controller with `features`, in words. Empty if it applies.
[[nodiscard]] std::string missing_for(const Property& property, Features features,
                                      const Parameters& parameters);
// The same, for a property of criteria that a profile has been applied to.
[[nodiscard]] std::string missing_for(const Property& property, Features features);

}  // namespace cubicheck
