#include "judge/profile.hpp"

#include <algorithm>
#include <utility>

namespace cubicheck {
namespace {

std::vector<Known> faults_of_quiche(const Variant& variant) {
  using namespace circumstance;
  std::vector<Known> known{
      {"persistent-collapse", after_collapse, "quiche does not act on persistent congestion."}};
  if (variant.algorithm == Algorithm::reno) {
    known.push_back({"slow-start-rate", 0,
                     "quiche's Reno adds a full packet however small the acknowledged one was."});
    return known;
  }
  for (const char* property : {"underuse-stops-curve", "underuse-stops-curve-far"}) {
    known.push_back({property, after_underuse,
                     "quiche stops the curve's clock only while nothing at all is in flight."});
  }
  const char* const early_origin =
      "quiche runs the curve from HyStart++'s timestamp, through conservative slow start and "
      "pauses.";
  if (!variant.shift_all_origins) {
    known.push_back({"no-idle-inflation", after_lossless_slow_start, early_origin});
  }
  for (const char* property :
       {"underuse-stops-curve", "underuse-stops-curve-far", "curve-ceiling", "curve-ceiling-far"}) {
    known.push_back({property, after_lossless_slow_start, early_origin});
  }
  if (!variant.rollback) {
    return known;
  }
  if (!variant.shift_all_origins) {
    known.push_back({"no-idle-inflation", after_undo,
                     "quiche's rollback restores an origin that idleness never moved."});
  }
  for (const char* property : {"undo-needs-evidence", "one-cut-per-flight"}) {
    known.push_back({property, after_undo,
                     "quiche takes a congestion event that lost few packets to be spurious, and "
                     "rolls it back."});
  }
  for (const char* property : {"recovery-needs-congestion", "loss-cuts-window"}) {
    known.push_back({property, after_undo | after_lossless_slow_start,
                     "If a rollback leaves quiche no recovery start, it sets one as the curve's "
                     "origin, and so ignores the loss of anything in flight."});
  }
  return known;
}

// A waiver of a property covers its gross departures too.
const std::string* reason_for(const Property& property,
                              const std::map<std::string, std::string>& reasons) {
  for (const std::string_view name : {property.name, property.far_form_of}) {
    if (const auto found = reasons.find(std::string{name}); found != reasons.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

// Adds `original`, and a twin for each of its known findings that it does not have yet.
void add_with_twins(const Property& original, const std::vector<Known>& known,
                    std::vector<Property>& to) {
  const std::size_t index = to.size();
  to.push_back(original);
  for (const Known& entry : known) {
    std::vector<Circumstances>& taken = to[index].known_elsewhere;
    if (entry.property == original.name && !original.known_when &&
        std::find(taken.begin(), taken.end(), entry.when) == taken.end()) {
      taken.push_back(entry.when);
      Property& twin = to.emplace_back(original);
      twin.severity = Severity::warning;
      twin.excuse = entry.reason;
      twin.known_when = entry.when;
      twin.known_place = static_cast<std::size_t>(&entry - known.data()) + 1;
      twin.known_elsewhere.clear();
    }
  }
}

}  // namespace

Profile model_profile(const Variant& variant) {
  const bool is_reno = variant.algorithm == Algorithm::reno;
  const bool undoes = !is_reno && variant.rollback;
  const Parameters design{.rounding_packets = 0,
                          .beta = is_reno ? 0.5 : 0.7,
                          .fast_convergence = variant.fast_convergence,
                          .reno = is_reno,
                          .family = is_reno ? Family::newreno : Family::cubic,
                          .undo = undoes,
                          .hystart = true,
                          .cut_from = CutFrom::cwnd,
                          .floor_packets = 2,
                          .undoes_blindly = undoes};
  return {.parameters = to_named(design), .known = faults_of_quiche(variant), .is_given = true};
}

Criteria excused(Criteria criteria, const Profile& profile) {
  for (Property& property : std::exchange(criteria.properties, {})) {
    property.is_for_another_algorithm = property.is_about_cubic && criteria.parameters.reno;
    for (const auto* reasons : {&profile.warnings, &profile.waivers}) {
      if (const std::string* reason = reason_for(property, *reasons)) {
        property.severity = Severity::warning;
        property.excuse = *reason;
        property.is_waived = reasons == &profile.waivers;
      }
    }
    add_with_twins(property, profile.known, criteria.properties);
  }
  return criteria;
}

Criteria model_criteria(const Variant& variant) {
  const Profile profile = model_profile(variant);
  Criteria criteria{catalogue(), from_named(profile.parameters)};
  for (Property& property : criteria.properties) {
    property.severity = severity_on(*property.ground, criteria.parameters);
  }
  return excused(std::move(criteria), profile);
}

}  // namespace cubicheck
