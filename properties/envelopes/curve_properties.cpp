#include "properties/envelopes/curve_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

// A sound CUBIC can rest on its plateau for many short rounds, so a stall counts only once W_est
// must have caught up with the window, or the curve must have left the plateau.
struct KeepsGrowing {
  static constexpr Occasions occasions = occasion::notable | occasion::other;
  // At the lowest alpha, so many rounds earn nearly two packets.
  static constexpr double patience = 12;
  // RFC 9438 §4.3's alpha for a beta of 0.9.
  static constexpr double lowest_alpha = 0.15;

  Outcome<> observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    const Use& use = reading.use;
    if (reading.reduces || reading.is_settling || scene.growth() < Bytes{}) {
      const double lowest = std::min(real_bytes(scene.after()), scene.tracker.threshold().low);
      w_est = reading.reduces ? lowest : std::min(w_est, lowest);
    }
    w_est += lowest_alpha * real_bytes(scene.mss()) * use.rounds_counted;

    const bool has_risen = scene.after() > level + scene.mss() / 32;
    const bool is_congested =
        scene.transition.is_loss || scene.transition.may_be_congestion || senses_queue(scene);
    if (has_risen || is_congested || scene.after() < level) {
      level = scene.after();
      rounds = counted_rounds = 0;
      busy = {};
      is_owed = !has_risen && !senses_queue(scene);
    } else if (use.owed > Bytes{}) {
      rounds += use.rounds_owed;
      counted_rounds += use.rounds_counted;
      busy += use.is_interrupted ? Time{} : use.full;
    }
    return {use.owed > Bytes{}, rounds < patience || !is_overdue(scene)};
  }

  // A design of another family may hold its window for as long as the RTT is up.
  static bool senses_queue(const Scene& scene) {
    return scene.parameters.family == Family::other && scene.transition.is_ack &&
           scene.event->latest_rtt > scene.tracker.usage().min_rtt();
  }

  [[nodiscard]] bool is_overdue(const Scene& scene) const {
    if (counted_rounds < patience / 2) {
      return false;
    }
    // The curve gains four packets in any stretch of this length. The window may be an RTT ahead of
    // it.
    const double plateau = 2 * std::cbrt(2 / scene.parameters.c);
    const bool is_in_slow_start =
        real_bytes(level + scene.mss()) < scene.tracker.slow_start_until() &&
        !scene.tracker.may_leave_slow_start(level);
    return scene.parameters.reno || !scene.tracker.has_reduced() || is_in_slow_start ||
           real_bytes(level) <= w_est ||
           real_seconds(busy - scene.tracker.usage().max_rtt()) > 1.5 * plateau;
  }

  [[nodiscard]] bool is_waiting(const Scene& scene) const {
    return (is_owed || rounds > 2) && level + scene.mss() <= scene.parameters.maximum(scene.mss());
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "The window should grow while it is full and nothing is lost. It has gone from {} to {} "
        "bytes in {} ({}).",
        level.value, scene.after().value, counted(static_cast<std::int64_t>(rounds), "round"),
        to_string(busy));
  }

  // The least that the Reno-friendly estimate can be.
  double w_est = 0;
  // The stall so far.
  Bytes level;
  double rounds = 0;
  double counted_rounds = 0;
  Time busy;
  bool is_owed = false;
};

// Whether a window outside the band is out by more than a margin allows.
template <Margin margin>
struct Excursion {
  // Whole packets, and growth that is paid out a packet late.
  static constexpr double packets = margin == Margin::near ? 1.5 : 2;
  // Fixed-point arithmetic.
  static constexpr double near_share = 0.01;
  // More than fast convergence, the largest choice that RFC 9438 leaves open, moves the plateau.
  static constexpr double far_share = 0.2;
  // A lag or lead of a round or two is made up in far fewer rounds than these.
  static constexpr double long_share = 0.025;
  static constexpr double long_rounds = 8;

  // The window is `beyond` bytes past `bound`. It has not been so for long before `least_time`.
  bool is_too_much(const Scene& scene, double beyond, double bound, Time least_time = {}) {
    const double share = (beyond - packets * real_bytes(scene.mss())) / bound;
    const double allowed = packets * real_bytes(scene.mss()) +
                           bound * (margin == Margin::near ? near_share : long_share);
    nearness = beyond / allowed;
    if (margin == Margin::near) {
      return share > near_share;
    }
    since = rounds > 0 ? since : scene.now();
    rounds = share > long_share ? rounds + scene.reading().use.rounds_owed : 0;
    nearness = (std::min(nearness, 1.0) +
                std::max({0.0, share / far_share, std::min(rounds / long_rounds, 1.0)})) /
               2;
    return share > far_share || (rounds >= long_rounds && scene.now() - since >= least_time);
  }

  [[nodiscard]] std::string duration() const {
    return rounds < long_rounds ? "" : fmt::format(" It has been so for {:.0f} rounds.", rounds);
  }

  double rounds = 0;
  Time since;
  // Half of it is for leaving the allowance, and half for going far or lasting.
  double nearness = 0;
};

std::string start_of_stage(const Scene& scene) {
  const Reduction& cut = scene.tracker.reduction();
  if (!scene.tracker.has_reduced()) {
    return "After slow start ended without loss";
  }
  if ((scene.tracker.circumstances() & circumstance::after_undo) != 0) {
    return fmt::format("After the undo of the reduction at {}", to_string(cut.at));
  }
  if ((scene.tracker.circumstances() & circumstance::after_timeout) != 0) {
    return fmt::format("After the timeout at {}", to_string(cut.at));
  }
  if ((scene.tracker.circumstances() & circumstance::after_collapse) != 0) {
    return fmt::format("After the persistent congestion at {}", to_string(cut.at));
  }
  return fmt::format("After the reduction from {} bytes at {}", cut.before.value,
                     to_string(cut.at));
}

// Whether the band bounds the window after this ACK.
bool is_in_stage(const Scene& scene) {
  return scene.tracker.band().is_known() && !scene.reading().reduces &&
         !scene.reading().is_settling && !scene.transition.recovery.is_open;
}

// What the properties about the band's two floors share.
template <Margin margin>
struct AboveFloor {
  static constexpr Occasions occasions = occasion::ack;

  // `is_due`: enough of the stage has passed for `floor` to say anything.
  Outcome<> judge(const Scene& scene, double floor, bool is_due) {
    if (!is_in_stage(scene) || !scene.tracker.band().has_floor()) {
      excursion = {};
      return {};
    }
    least = floor;
    const bool is_short = excursion.is_too_much(scene, least - real_bytes(scene.after()), least);
    return {scene.reading().use.owed > Bytes{} && is_due, !is_short};
  }

  [[nodiscard]] std::string shortfall(const Scene& scene, const std::string& growth) const {
    return fmt::format(
        "{}, {} should have made the window at least {:.0f} bytes by {}. It is {}.{}",
        start_of_stage(scene), growth, least, to_string(scene.now()), scene.after().value,
        excursion.duration());
  }

  [[nodiscard]] double nearness() const { return excursion.nearness; }

  Excursion<margin> excursion;
  double least = 0;
};

template <Margin margin>
struct RenoFriendly : AboveFloor<margin> {
  Outcome<> observe(const Scene& scene) {
    const Band& band = scene.tracker.band();
    // RFC 8312 started W_est from beta of a W_max that fast convergence had lowered by 15%.
    const Stage& stage = band.stage();
    const bool may_lag = margin == Margin::far && stage.w_max.low < stage.w_max.high;
    return this->judge(scene, band.reno_floor(margin) - (may_lag ? 0.15 * stage.start.low : 0),
                       band.rounds() >= 2);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const auto rounds = static_cast<std::int64_t>(scene.tracker.band().rounds());
    return this->shortfall(scene, fmt::format("{} of adding {:.2f} packets each",
                                              counted(rounds, "round"), scene.parameters.alpha()));
  }
};

template <Reach reach, Margin margin>
struct UnderCurve {
  static constexpr Occasions occasions = occasion::ack;

  Outcome<> observe(const Scene& scene) {
    const Band& band = scene.tracker.band();
    if (!is_in_stage(scene) || !applies(band)) {
      excursion = {};
      return {};
    }
    const double window = real_bytes(scene.after());
    ceiling = band.ceiling(reach, margin);
    // Only time makes up a lead, so one from a long round outlasts many short ones.
    const bool is_over = excursion.is_too_much(scene, window - ceiling, ceiling,
                                               scene.tracker.usage().max_rtt() * 2);
    // A window that no choice explains is not the fault of this one.
    const double any = band.ceiling(Reach::any, margin);
    const bool is_explained =
        reach == Reach::any || !Excursion<Margin::near>{}.is_too_much(scene, window - any, any);
    excursion.nearness *= is_explained ? 1 : 0;
    return {true, !is_over || !is_explained};
  }

  [[nodiscard]] double nearness() const { return excursion.nearness; }

  static bool applies(const Band& band) {
    switch (reach) {
      case Reach::converged:
        return band.stage().converged.has_value();
      case Reach::clock_stops:
        return band.time_left_out(margin) > Time{};
      case Reach::any:
        break;
    }
    return true;
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const Band& band = scene.tracker.band();
    std::string proviso;
    if (reach == Reach::converged) {
      proviso = fmt::format(", as fast convergence lowers W_max to {:.0f}",
                            band.stage().converged.value_or(0));
    } else if (reach == Reach::clock_stops) {
      proviso = fmt::format(", as {} of idleness and underuse do not count",
                            to_string(band.time_left_out(margin)));
    }
    return fmt::format(
        "{}, the curve and the Reno-friendly estimate allow {:.0f} bytes at {}{}. The window is "
        "{}.{}",
        start_of_stage(scene), ceiling, to_string(scene.now()), proviso, scene.after().value,
        excursion.duration());
  }

  Excursion<margin> excursion;
  double ceiling = 0;
};

template <Margin margin>
struct OnCurve : AboveFloor<margin> {
  Outcome<> observe(const Scene& scene) {
    return this->judge(scene, scene.tracker.band().floor(margin), true);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return this->shortfall(scene, "following the curve");
  }
};

// The probes have decided this. The trace shows the first growth that it bears on.
struct FitsFamily {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Parameters& design = scene.parameters;
    const bool is_usual = design.reno || !design.is_measured || design.c == Parameters{}.c;
    return {scene.tracker.has_reduced() && scene.reading().use.owed > Bytes{},
            is_usual || !design.fits_family};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The curve's C should be {}. The probes measured {}.", Parameters{}.c,
                       scene.parameters.c);
  }
};

std::string_view if_family_is_named(const Parameters& design) {
  return design.family != Family::unnamed ? "the profile names a family" : "";
}

std::string_view if_no_family_fits(const Parameters& design) {
  return design.fits_family
             ? ""
             : "the probes found that the controller does not cut and grow as the CUBIC or NewReno "
               "that was expected. If it is meant to, declare family = \"cubic\" or \"newreno\" in "
               "a profile, to see where it departs. If it is of another design, declare family = "
               "\"other\"";
}

// A controller that fits no family must not get a milder verdict than one with a small slip.
constexpr Ground fits_or_is_undecided{"warning, but inconclusive if it fits no family",
                                      [](const Parameters& design) { return !design.fits_family; }};

// A CUBIC may do without its Reno-friendly region, but additive increase is all that NewReno has.
constexpr Ground declared_or_newreno{
    "error if a family is named, or the probes find NewReno", [](const Parameters& design) {
      return design.names_family() || (design.reno && design.fits_family);
    }};

std::string_view if_family_is_other(const Parameters& design) {
  return design.family == Family::other
             ? "the profile says that the controller is of another family"
             : "";
}

// A profile's word is final. Without one, the RFC's recommendation is worth a warning.
template <Margin margin>
std::string_view if_convergence_is_off(const Parameters& design) {
  const bool is_expected =
      design.fast_convergence || (design.is_measured && margin == Margin::near);
  return is_expected ? "" : "the design has no fast convergence";
}

template <class Watcher>
Property of_cubic(Property property) {
  property.is_about_cubic = true;
  property.topic = "curve";
  return watched_by<Watcher>(std::move(property));
}

template <Reach reach, Margin margin>
Property of_ceiling(Property property) {
  property.is_special_case = reach != Reach::any;
  return of_cubic<UnderCurve<reach, margin>>(std::move(property));
}

}  // namespace

std::vector<Property> curve_properties() {
  using enum Margin;
  return {
      watched_by<KeepsGrowing>(
          {.name = "keeps-growing",
           .statement = "Without loss, a full window of any size goes on growing.",
           .source = "A stall; RFC 9002 §7.3.3 expects additive increase",
           .ground = &ground::unintended,
           .topic = "curve"}),
      watched_by<FitsFamily>(
          {.name = "fits-family",
           .statement = "A controller whose family is not named grows as NewReno, or as CUBIC with "
                        "the expected C.",
           .source = "RFC 9438 §5.1",
           .ground = &fits_or_is_undecided,
           .topic = "curve",
           .unfit_for = if_family_is_named,
           .undecided_for = if_no_family_fits}),
      watched_by<RenoFriendly<near>>(
          {.name = "reno-friendly",
           .statement = "Congestion avoidance gains at least alpha packets a round, however the "
                        "ACKs are grouped.",
           .source = "RFC 9438 §4.3",
           .ground = &ground::should,
           .topic = "curve",
           .unfit_for = if_family_is_other}),
      watched_by<RenoFriendly<far>>({.name = "reno-friendly-far",
                                     .statement = "The window is not far below that, nor for long.",
                                     .source = "RFC 9438 §4.3",
                                     .ground = &declared_or_newreno,
                                     .topic = "curve",
                                     .far_form_of = "reno-friendly",
                                     .unfit_for = if_family_is_other}),
      of_ceiling<Reach::any, near>(
          {.name = "curve-ceiling",
           .statement = "The window stays under the cubic curve or the Reno-friendly estimate.",
           .source = "RFC 9438 §4.4, §4.5",
           .ground = &ground::small}),
      of_ceiling<Reach::any, far>(
          {.name = "curve-ceiling-far",
           .statement = "The window is not far above the cubic curve, nor for long.",
           .source = "RFC 9438 §4.4, §4.5",
           .ground = &ground::must_of_family,
           .far_form_of = "curve-ceiling"}),
      of_cubic<OnCurve<near>>({.name = "curve-floor",
                               .statement = "A full window keeps up with the cubic curve.",
                               .source = "RFC 9438 §4.4, §4.5",
                               .ground = &ground::small}),
      of_cubic<OnCurve<far>>(
          {.name = "curve-floor-far",
           .statement = "A full window is not far below the cubic curve, nor for long.",
           .source = "RFC 9438 §4.4, §4.5",
           .ground = &ground::must_of_family,
           .far_form_of = "curve-floor"}),
      of_ceiling<Reach::converged, near>(
          {.name = "fast-convergence",
           .statement = "A loss below the previous peak lowers the curve's plateau.",
           .source = "RFC 9438 §4.7",
           .ground = &ground::should,
           .unfit_for = if_convergence_is_off<near>}),
      of_ceiling<Reach::converged, far>(
          {.name = "fast-convergence-far",
           .statement = "The window is not far above the lowered curve, nor for long.",
           .source = "RFC 9438 §4.7",
           .ground = &ground::declared,
           .far_form_of = "fast-convergence",
           .unfit_for = if_convergence_is_off<far>}),
      of_ceiling<Reach::clock_stops, near>(
          {.name = "underuse-stops-curve",
           .statement = "The curve does not advance while the window is idle or underused.",
           .source = "RFC 9438 §4.2, §5.8",
           .ground = &ground::small}),
      of_ceiling<Reach::clock_stops, far>(
          {.name = "underuse-stops-curve-far",
           .statement = "Idleness and underuse do not leave the window far above the curve, nor "
                        "for long.",
           .source = "RFC 9438 §4.2, §5.8",
           .ground = &ground::must_of_family,
           .far_form_of = "underuse-stops-curve"}),
  };
}

}  // namespace cubicheck
