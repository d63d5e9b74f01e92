#include "properties/envelopes/growth_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

// Some stacks count packets rather than bytes, so upper bounds take each packet to be full.
Bytes bytes_allowed(const Scene& scene) { return scene.mss() * scene.packets; }

// PRR sets the window anew on each event of a recovery period, and on the ACK that ends it.
bool is_settling(const Scene& scene) {
  const Reduction& cut = scene.tracker.reduction();
  return cut.is_gradual && (cut.is_open || scene.reading().ends_recovery);
}

// The window from which an ACK's growth is measured.
Bytes growth_base(const Scene& scene) {
  return is_settling(scene) ? std::max({scene.before(), scene.tracker.threshold(),
                                        scene.transition.before.bytes_in_flight})
                            : scene.before();
}

std::string change_of_window(const Scene& scene) {
  return fmt::format("from {} to {} bytes", scene.before().value, scene.after().value);
}

struct InitialWindow {
  static constexpr Occasions occasions = occasion::notable_send;
  static constexpr std::int64_t recommended_packets = 10;

  Outcome<> observe(const Scene& scene) {
    return {std::exchange(is_first, false), scene.before() <= limit(scene)};
  }

  static Bytes limit(const Scene& scene) {
    return std::max(scene.tracker.initial_window(), scene.mss() * recommended_packets);
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("Before any event the window is {} bytes, which is more than {}.",
                       scene.before().value, limit(scene).value);
  }

  bool is_first = true;
};

struct GrowthOnlyOnAck {
  static constexpr Occasions occasions = occasion::notable_send | occasion::congestion;

  static Outcome<> observe(const Scene& scene) {
    Bytes ceiling = is_settling(scene) ? growth_base(scene) : scene.before();
    if (!scene.transition.is_send) {
      // The floor, beta of a flight that exceeds the window, or PRR's first allowance.
      ceiling = std::max({ceiling, scene.tracker.highest_floor(),
                          scene.transition.before.bytes_in_flight + scene.mss()});
    }
    return {true, scene.after() <= ceiling};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The {} at {} raises the window {}.",
                       scene.transition.is_send ? "send" : "congestion", to_string(scene.now()),
                       change_of_window(scene));
  }
};

struct NoShrinkWithoutCongestion {
  static constexpr Occasions occasions = occasion::notable_send | occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Transition<>& event = scene.transition;
    if (is_settling(scene)) {
      return {};
    }
    if (event.is_ack) {
      // RFC 9438 §4.3 sets the window to W_est, which the curve may have left a little behind.
      const Bytes slack =
          scene.tracker.has_reduced() ? scene.mss() * 2 + scene.before() / 10 : Bytes{};
      return {true, scene.after() >= scene.before() - slack};
    }
    // RFC 5681 §4.1: after idleness the window may restart from its initial size.
    const bool may_restart = event.idle_time() > scene.tracker.min_rtt();
    const Bytes restart = std::min(scene.tracker.initial_window(), scene.mss() * 10);
    return {true,
            scene.after() >= (may_restart ? std::min(scene.before(), restart) : scene.before())};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The {} at {} lowers the window {}, with no sign of congestion.",
                       scene.transition.is_send ? "send" : "ACK", to_string(scene.now()),
                       change_of_window(scene));
  }
};

struct BoundedGrowth {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Bytes base = std::max(growth_base(scene), scene.tracker.highest_floor() - scene.mss());
    // PRR's arithmetic runs wild on packets that were not in flight at the loss yet count as stale.
    const bool is_unbounded = is_settling(scene) && scene.reading().age == Age::unclear;
    return {!scene.reading().undoes && !is_unbounded,
            scene.after() <= base + bytes_allowed(scene) + scene.mss() ||
                real_bytes(scene.after()) <= scene.tracker.reno_ceiling()};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The ACK of {} at {} raises the window {}, which is more than it covers.",
                       counted(scene.packets, "packet"), to_string(scene.now()),
                       change_of_window(scene));
  }
};

struct SlowStartRate {
  static constexpr Occasions occasions = occasion::ack;
  // RFC 9406 §4.3's limit on what one ACK adds, for a sender that does not pace.
  static constexpr std::int64_t packets_an_ack = 8;

  Outcome<> observe(const Scene& scene) {
    const Bytes room = scene.tracker.slow_start_until() - scene.before();
    if (room <= Bytes{}) {
      shortfall = excess = {};
      return {};
    }
    const Bytes due = std::min({scene.reading().owed, room, scene.mss() * packets_an_ack});
    shortfall = std::max(Bytes{}, shortfall + due - scene.growth());
    excess = std::max(Bytes{}, excess + scene.growth() - scene.transition.bytes_removed());
    return {due > Bytes{}, std::max(shortfall, excess) <= scene.mss() * 2};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "By the ACK at {}, slow start has added {} bytes {} than were acknowledged, and the window "
        "is {}.",
        to_string(scene.now()), std::max(shortfall, excess).value,
        shortfall > excess ? "fewer" : "more", scene.after().value);
  }

  Bytes shortfall;
  Bytes excess;
};

struct SlowStartStopsAtThreshold {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Bytes room = scene.tracker.threshold() - scene.before();
    const Bytes rest = bytes_allowed(scene) - room;
    return {room > Bytes{} && rest > Bytes{} && !scene.reading().undoes &&
                !scene.tracker.reduction().is_gradual,
            scene.growth() <= room + rest / 2 + scene.mss()};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} raises the window {} at the rate of slow start, which ends by {}.",
        to_string(scene.now()), change_of_window(scene), scene.tracker.threshold().value);
  }
};

// RFC 9438 §4.2 clips the target to 1.5 windows, and RFC 9002 §7.3.3 allows a packet a round.
struct AvoidanceRateCap {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;

  Outcome<> observe(const Scene& scene) {
    const bool is_avoiding = scene.kind == EventKind::ack && !scene.reading().undoes &&
                             scene.before() >= scene.tracker.threshold() && !is_settling(scene) &&
                             !scene.reading().in_recovery;
    if (!is_avoiding) {
      excess = 0;
      return {};
    }
    const double mss = real_bytes(scene.mss());
    const bool is_reno = scene.parameters.reno;
    const double allowed =
        is_reno ? mss * scene.reading().rounds_allowed : real_bytes(bytes_allowed(scene)) / 2;
    // Growth may be saved up and paid out later in the round.
    const double saved = is_reno ? mss : real_bytes(scene.before()) / 4;
    excess = std::max(-saved, excess + real_bytes(scene.growth()) - allowed);
    return {true, excess <= 2 * mss ||
                      (!is_reno && real_bytes(scene.after()) <= scene.tracker.reno_ceiling())};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "In congestion avoidance, the ACK at {} raises the window {}, which is {:.0f} bytes ahead "
        "of {} a round.",
        to_string(scene.now()), change_of_window(scene), excess,
        scene.parameters.reno ? "one packet" : "half a window");
  }

  double excess = 0;
};

struct NoGrowthWhenUnderused {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    return {scene.reading().is_underused && !is_settling(scene), scene.growth() <= Bytes{}};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} raises the window {}, though no more than {} have lately been in flight.",
        to_string(scene.now()), change_of_window(scene), scene.tracker.recent_flight().value);
  }
};

}  // namespace

std::vector<Property> growth_properties() {
  using enum Severity;
  return {
      watched_by<InitialWindow>(
          {"initial-window", warning,
           "The window starts at no more than ten packets, or the header's initial_window.",
           "RFC 9002 §7.2"}),
      watched_by<GrowthOnlyOnAck>({"growth-only-on-ack", error,
                                   "A send, a loss or the passing of time never raises the window.",
                                   "RFC 9438 §4.2"}),
      watched_by<NoShrinkWithoutCongestion>(
          {"ack-never-shrinks", warning,
           "An ACK does not lower the window, and nor does a send unless it ends a pause.",
           "RFC 9002 §B.5"}),
      watched_by<BoundedGrowth>({"bounded-growth", error,
                                 "No ACK raises the window by more than the packets it covers.",
                                 "RFC 9002 §7.3.1"}),
      watched_by<SlowStartRate>({"slow-start-rate", warning,
                                 "In slow start, a full window grows by the bytes acknowledged.",
                                 "RFC 9002 §7.3.1"}),
      watched_by<SlowStartStopsAtThreshold>(
          {"slow-start-stops-at-threshold", warning,
           "The part of an ACK beyond the threshold counts as congestion avoidance.",
           "RFC 9002 §7.3.1", feature::persistent_congestion}),
      watched_by<AvoidanceRateCap>(
          {"avoidance-rate-cap", error,
           "A round of congestion avoidance adds half a window at most; for NewReno, one packet.",
           "RFC 9438 §4.2"}),
      watched_by<NoGrowthWhenUnderused>(
          {"no-growth-when-underused", warning,
           "A window of which less than half is in use does not grow.", "RFC 9002 §7.8"}),
  };
}

}  // namespace cubicheck
