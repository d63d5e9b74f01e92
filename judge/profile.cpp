#include "judge/profile.hpp"

namespace cubicheck {

Profile model_profile(const Variant& variant) {
  Profile profile{
      .parameters = {{"rounding_packets", 0}, {"floor_packets", 2}},
      .warnings = {{"persistent-collapse", "quiche does not act on persistent congestion."}}};
  if (variant.algorithm == Algorithm::reno) {
    profile.parameters.insert({{"reno", 1}, {"beta", 0.5}});
    profile.warnings["slow-start-rate"] =
        "quiche's Reno adds a full packet however small the acknowledged one was.";
    return profile;
  }
  profile.parameters["fast_convergence"] = variant.fast_convergence ? 1 : 0;
  profile.warnings["underuse-stops-curve"] =
      "quiche stops the curve's clock only while nothing at all is in flight.";
  if (variant.rollback) {
    profile.warnings["undo-needs-evidence"] =
        "quiche takes a congestion event that lost few packets to be spurious, and rolls it back.";
    profile.warnings["recovery-needs-congestion"] =
        "If a rollback leaves quiche no recovery start, it sets one as the curve's origin.";
  }
  return profile;
}

Criteria excused(Criteria criteria, const Profile& profile) {
  for (Property& property : criteria.properties) {
    property.is_for_another_algorithm = !fits_design(property, criteria.parameters);
    for (const auto* reasons : {&profile.warnings, &profile.waivers}) {
      if (const auto found = reasons->find(std::string{property.name}); found != reasons->end()) {
        property.severity = Severity::warning;
        property.excuse = found->second;
        property.is_waived = reasons == &profile.waivers;
      }
    }
  }
  return criteria;
}

Criteria model_criteria(const Variant& variant) {
  const Profile profile = model_profile(variant);
  return excused({catalogue(), from_named(profile.parameters)}, profile);
}

}  // namespace cubicheck
