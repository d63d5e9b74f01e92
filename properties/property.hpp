#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "properties/inflation.hpp"
#include "properties/monitor.hpp"

namespace cubicheck {

enum class Severity : std::uint8_t { error, warning };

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
};

// The property that `Watcher` monitors, on its `occasions`.
template <class Watcher>
[[nodiscard]] Property watched_by(Property property) {
  property.make_monitor = MonitorOf<Watcher>::make;
  property.occasions = Watcher::occasions;
  property.sets_calm = requires(Watcher watcher, Scene scene) { watcher.is_waiting(scene); };
  return property;
}

// What a subject is judged by.
struct Criteria {
  std::vector<Property> properties;
  Parameters parameters;

  [[nodiscard]] Criteria only(const Property& property) const { return {{property}, parameters}; }
};

[[nodiscard]] const std::vector<Property>& catalogue();

// Null if there is none of that name.
[[nodiscard]] const Property* find_property(std::string_view name);

// Whether `property` says anything about a controller of this design.
[[nodiscard]] bool fits_design(const Property& property, const Parameters& parameters);

// Why `property` does not apply to a controller with `features`, in words. Empty if it applies.
[[nodiscard]] std::string missing_for(const Property& property, Features features,
                                      const Parameters& parameters);
// The same, for a property of criteria that a profile has been applied to.
[[nodiscard]] std::string missing_for(const Property& property, Features features);

}  // namespace cubicheck
