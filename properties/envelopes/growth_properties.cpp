#include "properties/envelopes/growth_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/statements/congestion.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// The initial window that RFC 9002 §7.2 recommends, and RFC 5681 §4.1's restart window.
constexpr std::int64_t initial_packets = 10;

// The window from which an ACK's growth is measured.
Bytes growth_base(const Scene& scene) {
  return scene.reading().is_settling ? std::max({scene.before(), scene.transition.recovery.peak,
                                                 scene.transition.before.bytes_in_flight})
                                     : scene.before();
}

std::string change_of_window(const Transition<>& event) {
  return fmt::format("from {} to {} bytes", event.before.seen.cwnd.value,
                     event.after.seen.cwnd.value);
}

template <Margin margin>
struct InitialWindow {
  static constexpr Occasions occasions = occasion::notable_send;

  Outcome<> observe(const Scene& scene) {
    // Stacks choose up to about three times the limit, and some networks ten.
    const std::int64_t times = margin == Margin::near ? 1 : 10;
    const Bytes window = scene.before();
    return {std::exchange(is_first, false) && scene.mss() == scene.tracker.connection().mss,
            window <= limit(scene) * times && window * times >= least(scene)};
  }

  // Without a profile, a fixed window that was only measured is still held to the RFC.
  static Bytes declared(const Scene& scene) {
    return scene.parameters.is_measured ? Bytes{}
                                        : scene.parameters.fixed_initial_window(scene.mss());
  }

  static Bytes least(const Scene& scene) { return declared(scene) - scene.mss(); }

  // RFC 9002 §7.2, unless the profile or our own header asked for more.
  static Bytes limit(const Scene& scene) {
    if (declared(scene) > Bytes{}) {
      return std::max(declared(scene), scene.mss() * scene.parameters.lowest_packets());
    }
    // Many stacks count only packets, however large.
    const Bytes in_bytes =
        std::max(14'720_bytes, scene.mss() * (margin == Margin::near ? 2 : initial_packets));
    return std::max(scene.tracker.connection().initial_window,
                    std::min(scene.mss() * initial_packets, in_bytes));
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The window should start at {} bytes{}. Before any event it is {}.",
                       limit(scene).value, declared(scene) > Bytes{} ? "" : " or fewer",
                       scene.before().value);
  }

  bool is_first = true;
};

struct MaximumWindow {
  static constexpr Occasions occasions = occasion::ack;

  // A stack may test its maximum before it adds a packet.
  static Outcome<> observe(const Scene& scene) {
    const Bytes maximum = scene.parameters.maximum(scene.mss());
    return {scene.tracker.connection().initial_window <= maximum && !scene.reading().is_settling,
            scene.growth() <= Bytes{} || scene.after() <= maximum + scene.mss()};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The window should stop at its maximum, {} bytes. The ACK at {} raises it {}.",
        scene.parameters.maximum(scene.mss()).value, to_string(scene.now()),
        change_of_window(scene.transition));
  }
};

constexpr auto grows_without_ack = [](const auto&, const Parameters&, const Transition<>& event) {
  return fmt::format("Only an ACK may raise the window. The {} at {} raises it {}.",
                     event.is_send   ? "send"
                     : event.is_loss ? "congestion"
                                     : "event",
                     to_string(event.after.now), change_of_window(event));
};

template <Margin margin>
struct NoShrinkWithoutCongestion {
  static constexpr Occasions occasions = occasion::notable_send | occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Bytes before = std::min(scene.before(), scene.parameters.maximum(scene.mss()));
    if (scene.reading().is_settling || scene.reading().reduces || is_intended(scene)) {
      return {};
    }
    Bytes least = before;
    if (margin == Margin::far) {
      // The curve leads W_est by half a window at most, so a return to W_est costs a third.
      least = before - before / 3 - scene.mss() * 2;
    } else if (scene.transition.is_ack && scene.tracker.has_reduced()) {
      // RFC 9438 §4.3 sets the window to W_est, which the curve may have left a little behind.
      least = before - before / 10 - scene.mss() * 2;
    }
    if (scene.transition.is_send && may_restart(scene)) {
      least = std::min({least, scene.tracker.connection().initial_window,
                        scene.mss() * (margin == Margin::far ? 2 : initial_packets)});
    }
    return {true, scene.after() >= least};
  }

  // RFC 5681 §4.1 times the pause from the last send, so a slow ACK may end one.
  static bool may_restart(const Scene& scene) {
    return scene.parameters.idle_restart ||
           scene.transition.idle_time() > scene.tracker.usage().min_rtt();
  }

  // RFC 7661 lowers a window that is not in use, and some stacks take back HyStart's overshoot. A
  // target that a long RTT set far ahead is given up when RFC 9438 §4.3 returns to W_est.
  static bool is_intended(const Scene& scene) {
    const Tracker& tracker = scene.tracker;
    const bool may_end_slow_start = real_bytes(scene.before()) < tracker.slow_start_until() &&
                                    tracker.may_leave_slow_start(scene.before());
    const bool may_be_ahead =
        !scene.parameters.reno && tracker.usage().max_rtt() * 2 > tracker.usage().min_rtt() * 3;
    return margin == Margin::far && scene.transition.is_ack &&
           (!scene.reading().use.is_saturated || may_be_ahead ||
            (scene.parameters.hystart && may_end_slow_start));
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("Only congestion should lower the window. The {} at {} lowers it {}.",
                       scene.transition.is_send ? "send" : "ACK", to_string(scene.now()),
                       change_of_window(scene.transition));
  }
};

struct BoundedGrowth {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Bytes base = std::max(growth_base(scene), scene.highest_floor() - scene.mss());
    // PRR's arithmetic runs wild on packets that were not in flight at the loss yet count as stale.
    const Recovery<>& recovery = scene.transition.recovery;
    const bool is_unbounded =
        scene.reading().is_settling && recovery.may_be_open && !recovery.was_stale;
    return {!scene.reading().may_undo && !is_unbounded,
            scene.after() <= base + scene.transition.full_bytes + scene.mss() ||
                real_bytes(scene.after()) <= scene.tracker.reno_ceiling()};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "An ACK should add no more than it covers. The ACK of {} at {} raises the window {}.",
        counted(scene.packets, "packet"), to_string(scene.now()),
        change_of_window(scene.transition));
  }
};

template <Margin margin>
struct SlowStartRate {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion | occasion::other;
  // What one ACK must add: RFC 9406 §4.3's limit for a sender that does not pace, or RFC 5681's.
  static constexpr std::int64_t packets_an_ack = margin == Margin::near ? 8 : 1;

  Outcome<> observe(const Scene& scene) {
    const double room = scene.tracker.slow_start_until() - real_bytes(scene.before());
    if (!scene.transition.is_ack && !scene.transition.overrides_reduction()) {
      return {};
    }
    if (room <= 0 || !scene.transition.is_ack || scene.reading().reduces || is_excused(scene)) {
      *this = {};
      return {};
    }
    const double due = std::min(
        real_bytes(std::min(scene.reading().use.owed, scene.mss() * packets_an_ack)), room);
    const double growth = real_bytes(scene.growth());
    // RFC 9002 §7.3.1 counts bytes, but a third less, or a packet for each packet, is not gross.
    const double least = margin == Margin::near ? due : due * 2 / 3;
    const Bytes most =
        margin == Margin::near ? scene.transition.bytes_removed() : scene.transition.full_bytes;
    shortfall = std::max(0.0, shortfall + least - growth);
    excess = std::max(0.0, excess + growth - real_bytes(most));
    // Growth may be saved up, and paid out in whole packets.
    allowed = real_bytes(scene.mss() * 2);
    return {due > 0, std::max(shortfall, excess) <= allowed};
  }

  [[nodiscard]] double nearness() const { return std::max(shortfall, excess) / allowed; }

  static bool is_excused(const Scene& scene) {
    return scene.tracker.may_leave_slow_start(scene.before()) ||
           scene.before() >= scene.mss() * probed_packets;
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "Slow start should add the bytes acknowledged. By the ACK at {} it has added at least "
        "{:.0f} {}, and the window is {}.",
        to_string(scene.now()), std::max(shortfall, excess), shortfall > excess ? "fewer" : "more",
        scene.after().value);
  }

  double shortfall = 0;
  double excess = 0;
  double allowed = 1;
};

template <Margin margin>
struct SlowStartStopsAtThreshold {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const double threshold = scene.tracker.threshold().high;
    const double room = threshold - real_bytes(scene.before());
    const double rest = std::max(0.0, real_bytes(scene.transition.full_bytes) - room);
    const Reading& reading = scene.reading();
    // Congestion avoidance adds half of the rest at most, and NewReno a packet a window. After
    // probe timeouts, one ACK may cover several windows.
    const double allowed = scene.parameters.reno
                               ? real_bytes(scene.mss()) * std::max(1.0, rest / threshold)
                               : rest / 2;
    const double slack = real_bytes(scene.mss()) + (margin == Margin::far ? threshold / 10 : 0);
    return {room > 0 && scene.tracker.has_reduced() && !reading.may_undo && !reading.is_settling,
            real_bytes(scene.growth()) <= room + allowed + slack};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "Past the threshold, which is at most {:.0f} bytes, growth should be no faster than "
        "congestion avoidance. The ACK of {} at {} raises the window {}.",
        scene.tracker.threshold().high, counted(scene.packets, "packet"), to_string(scene.now()),
        change_of_window(scene.transition));
  }
};

// RFC 9438 §4.2 clips the target to 1.5 windows, and RFC 9002 §7.3.3 allows a packet a round.
struct AvoidanceRateCap {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion | occasion::other;

  Outcome<> observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    if (scene.transition.is_other() && !scene.transition.overrides_reduction()) {
      return {};
    }
    const bool is_avoiding = scene.transition.is_ack &&
                             real_bytes(scene.before()) >= scene.tracker.threshold().high &&
                             !reading.reduces && !reading.may_undo && !reading.is_settling &&
                             !scene.transition.recovery.is_open;
    if (!is_avoiding) {
      excess = 0;
      return {};
    }
    const double mss = real_bytes(scene.mss());
    const bool is_reno = scene.parameters.reno;
    const double allowed =
        is_reno ? mss * reading.use.rounds_allowed : real_bytes(scene.transition.full_bytes) / 2;
    // Growth may be saved up and paid out later in the round.
    const double saved = is_reno ? mss : real_bytes(scene.before()) / 4;
    const double lead = real_bytes(scene.growth()) - allowed;
    // But no faster than slow start.
    const bool leaps = scene.before() >= scene.highest_floor() &&
                       scene.growth() > scene.transition.full_bytes + scene.mss();
    excess = std::max(leaps ? lead : -saved, excess + lead);
    return {true, (excess <= 2 * mss && (is_reno || !leaps)) ||
                      (!is_reno && real_bytes(scene.after()) <= scene.tracker.reno_ceiling())};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "Congestion avoidance may add {} a round. The ACK at {} raises the window {}, which is "
        "{:.0f} bytes ahead of that.",
        scene.parameters.reno ? "one packet" : "half a window", to_string(scene.now()),
        change_of_window(scene.transition), excess);
  }

  double excess = 0;
};

template <Margin margin>
struct NoGrowthWhenUnderused {
  static constexpr Occasions occasions = occasion::ack;

  Outcome<> observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    if (!reading.use.is_underused || reading.is_settling || reading.reduces || reading.may_undo) {
      grown = {};
      return {};
    }
    grown += scene.growth();
    if (margin == Margin::near) {
      return {true, scene.growth() <= Bytes{}};
    }
    // Some stacks let the window reach twice the largest flight, as slow start would have.
    const Bytes rounding = scene.mss() * 2;
    return {true, grown <= (scene.after() - grown) / 4 + rounding ||
                      scene.after() <= scene.tracker.usage().largest_flight() * 2 + rounding};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "A window that is not in use should not grow. By the ACK at {} it has gone from {} to {} "
        "bytes, though no more than {} have lately been in flight.",
        to_string(scene.now()), (scene.after() - grown).value, scene.after().value,
        scene.tracker.usage().recent_flight().value);
  }

  Bytes grown;
};

std::string_view if_there_is_no_maximum(const Parameters& design) {
  return design.has_maximum() ? "" : "the design has no maximum window";
}

}  // namespace

std::vector<Property> growth_properties() {
  using enum Margin;
  constexpr Features collapses = feature::persistent_congestion | feature::retransmission_timeout;
  return {
      watched_by<InitialWindow<near>>(
          {.name = "initial-window",
           .statement = "The window starts as the profile fixes it, or else at no more than ten "
                        "packets and 14,720 bytes, or the header's initial_window.",
           .source = "RFC 9002 §7.2",
           .ground = &ground::should,
           .topic = "initial window"}),
      watched_by<InitialWindow<far>>(
          {.name = "initial-window-far",
           .statement = "The window starts within a factor of ten of what initial-window allows.",
           .source = "RFC 9002 §7.2",
           .ground = &ground::declared,
           .topic = "initial window",
           .far_form_of = "initial-window"}),
      watched_by<MaximumWindow>({.name = "maximum-window",
                                 .statement = "No ACK raises the window past its maximum.",
                                 .source = "The design's own maximum",
                                 .ground = &ground::maximum,
                                 .unfit_for = if_there_is_no_maximum,
                                 .holds_of_any_family = true}),
      stated_by<GrowthOnlyOnAck<Concrete>, grows_without_ack,
                occasion::notable_send | occasion::congestion | occasion::other>(
          {.statement = "A send, a loss or the passing of time never raises the window.",
           .source = "RFC 9438 §4.2",
           .ground = &ground::unintended}),
      watched_by<NoShrinkWithoutCongestion<near>>(
          {.name = "ack-never-shrinks",
           .statement = "An ACK does not lower the window, and nor does a send unless it ends a "
                        "pause.",
           .source = "RFC 9002 §B.5",
           .ground = &ground::should,
           .topic = "shrinking"}),
      watched_by<NoShrinkWithoutCongestion<far>>(
          {.name = "ack-never-shrinks-far",
           .statement = "A window in use does not lose over a third without congestion.",
           .source = "RFC 9002 §B.5",
           .ground = &ground::unintended,
           .topic = "shrinking",
           .far_form_of = "ack-never-shrinks"}),
      watched_by<BoundedGrowth>(
          {.name = "bounded-growth",
           .statement = "No ACK raises the window by more than the packets it covers.",
           .source = "RFC 9002 §7.3.1",
           .ground = &ground::unintended}),
      watched_by<SlowStartRate<near>>(
          {.name = "slow-start-rate",
           .statement = "In slow start, a full window grows by the bytes acknowledged.",
           .source = "RFC 9002 §7.3.1",
           .ground = &ground::small,
           .topic = "slow start"}),
      watched_by<SlowStartRate<far>>(
          {.name = "slow-start-rate-far",
           .statement = "Slow start adds two thirds of a packet an ACK or more, and no more than a "
                        "packet for each one acknowledged.",
           .source = "RFC 9002 §7.3.1",
           .ground = &ground::declared,
           .topic = "slow start",
           .far_form_of = "slow-start-rate"}),
      watched_by<SlowStartStopsAtThreshold<near>>(
          {.name = "slow-start-stops-at-threshold",
           .statement = "The part of an ACK beyond the threshold counts as congestion avoidance.",
           .source = "RFC 9002 §7.3.1",
           .ground = &ground::small,
           .topic = "curve",
           .needs_one_of = collapses}),
      watched_by<SlowStartStopsAtThreshold<far>>(
          {.name = "slow-start-stops-at-threshold-far",
           .statement = "Slow start does not carry the window far past the threshold.",
           .source = "RFC 9002 §7.3.1",
           .ground = &ground::declared,
           .topic = "curve",
           .far_form_of = "slow-start-stops-at-threshold",
           .needs_one_of = collapses}),
      watched_by<AvoidanceRateCap>(
          {.name = "avoidance-rate-cap",
           .statement = "A round of congestion avoidance adds half a window at most; for NewReno, "
                        "one packet.",
           .source = "RFC 9438 §4.2, §4.5; RFC 9002 §7.3.3",
           .ground = &ground::must,
           .topic = "curve"}),
      watched_by<NoGrowthWhenUnderused<near>>(
          {.name = "no-growth-when-underused",
           .statement = "A window of which less than half is in use does not grow.",
           .source = "RFC 9002 §7.8",
           .ground = &ground::should,
           .topic = "underuse"}),
      watched_by<NoGrowthWhenUnderused<far>>(
          {.name = "no-growth-when-underused-far",
           .statement = "An underused window does not grow by a quarter to over twice the largest "
                        "flight.",
           .source = "RFC 9438 §4.6; RFC 9002 §7.8",
           .ground = &ground::underuse,
           .topic = "underuse",
           .far_form_of = "no-growth-when-underused"}),
  };
}

}  // namespace cubicheck
