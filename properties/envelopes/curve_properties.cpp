#include "properties/envelopes/curve_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "properties/envelopes/epoch.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// The rounds for which growth has been owed since the epoch began, and the window it began with.
// The window itself may be ahead of W_est, so only a fall moves the start.
struct EpochRounds {
  void observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    const bool is_settling = cut.is_gradual && (cut.is_open || scene.reading().ends_recovery);
    if (scene.reading().reduces || scene.growth() < Bytes{} || is_settling) {
      const bool is_plain = scene.reading().reduces && !cut.is_gradual;
      const Bytes lowest = is_settling ? std::min(cut.before, cut.flight_after) / 2 : start;
      start = is_plain ? scene.after() : std::min({start, lowest, scene.after()});
      rounds = 0;
    }
    rounds += scene.reading().rounds_owed;
  }

  // The window after `rounds` of adding `alpha` packets each.
  [[nodiscard]] double grown_by(double alpha, const Scene& scene) const {
    return real_bytes(start) + alpha * rounds * real_bytes(scene.mss());
  }

  Bytes start;
  double rounds = 0;
};

// A sound CUBIC can rest on its plateau for many short rounds, so a stall counts only once W_est
// must have caught up with the window, or the curve must have left the plateau.
struct KeepsGrowing {
  static constexpr Occasions occasions = occasion::notable;
  static constexpr double patience = 12;
  // RFC 9438 §4.3's alpha for a beta of 0.9.
  static constexpr double lowest_alpha = 0.15;

  Outcome<> observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    epoch.observe(scene);
    const bool has_risen = scene.after() > level + scene.mss() / 32;
    if (has_risen || scene.transition.is_loss || scene.after() < level) {
      level = scene.after();
      rounds = 0;
      acks = 0;
      busy = {};
      is_owed = !has_risen;
    } else if (reading.owed > Bytes{}) {
      rounds += reading.rounds_owed;
      ++acks;
      busy += reading.is_interrupted ? Time{} : scene.tracker.busy() - busy_before;
    }
    busy_before = scene.transition.is_ack ? scene.tracker.busy() : busy_before;
    return {reading.owed > Bytes{}, rounds < patience || !is_overdue(scene)};
  }

  [[nodiscard]] bool is_overdue(const Scene& scene) const {
    // RFC 9438 §4.4 is worded for each ACK, however much it covers.
    if (scene.mss() * acks < level * 2) {
      return false;
    }
    // The curve gains four packets in any stretch of this length.
    const double plateau = 2 * std::cbrt(2 / scene.parameters.c);
    return !scene.tracker.has_reduced() ||
           real_bytes(level) <= epoch.grown_by(lowest_alpha, scene) ||
           (real_seconds(busy) > 1.5 * plateau && !scene.transition.after.seen.rolled_back);
  }

  [[nodiscard]] bool is_waiting(const Scene& scene) const {
    return (is_owed || rounds > 2) && level < scene.mss() * scene.parameters.maximum_packets;
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "The window has gone from {} to {} bytes in {} ({}) with the window full and no loss.",
        level.value, scene.after().value, counted(static_cast<std::int64_t>(rounds), "round"),
        to_string(busy));
  }

  EpochRounds epoch;
  // The stall so far.
  Bytes level;
  double rounds = 0;
  std::int64_t acks = 0;
  Time busy;
  Time busy_before;
  bool is_owed = false;
};

struct RenoFriendly {
  static constexpr Occasions occasions = occasion::notable;
  static constexpr double share_of_rate = 0.8;

  Outcome<> observe(const Scene& scene) {
    epoch.observe(scene);
    return {scene.reading().owed > Bytes{} && scene.tracker.has_reduced() && epoch.rounds >= 4,
            real_bytes(scene.after() + scene.mss() * 2) >=
                epoch.grown_by(share_of_rate * scene.parameters.alpha(), scene)};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "At {}, after {} of congestion avoidance, the window is {} bytes. Adding {:.2f} packets a "
        "round would have made it at least {:.0f}.",
        to_string(scene.now()), counted(static_cast<std::int64_t>(epoch.rounds), "round"),
        scene.after().value, scene.parameters.alpha(),
        epoch.grown_by(scene.parameters.alpha(), scene));
  }

  EpochRounds epoch;
};

enum class Ceiling : std::uint8_t { either_curve, converged_curve, clock_stops };

// The window stays under the curve, read on a clock that starts as early and runs as fast as any
// sound controller's.
template <Ceiling kind>
struct UnderCurve {
  static constexpr Occasions occasions = occasion::notable;

  Outcome<> observe(const Scene& scene) {
    epoch.observe(scene);
    const Reading& reading = scene.reading();
    if (reading.reduces) {
      underused = {};
      was_underused = false;
    }
    if (kind == Ceiling::clock_stops && ends_long_pause(scene.transition)) {
      underused += scene.transition.idle_time();
      was_underused = false;
    }
    if (!epoch.is_known() || scene.kind != EventKind::ack || reading.in_recovery) {
      return {};
    }
    if (kind == Ceiling::clock_stops) {
      underused += reading.is_underused && was_underused ? scene.now() - last_ack : Time{};
      was_underused = reading.is_underused;
      last_ack = scene.now();
    }
    const double t = real_seconds(scene.now() - scene.tracker.reduction().at - underused);
    const double ahead = t + real_seconds(scene.tracker.max_rtt());
    // After an interruption a controller may start a new epoch from the window it has.
    for (Curve* curve : {&epoch.plain, &epoch.converged}) {
      if (reading.is_interrupted && curve->at(t) < real_bytes(scene.before())) {
        curve->pass_through(t, real_bytes(scene.before()));
      }
    }
    ceiling = std::max({epoch.w_est(), epoch.converged.at(ahead),
                        kind == Ceiling::converged_curve ? 0 : epoch.plain.at(ahead)});
    return {applies(scene), real_bytes(scene.after() - scene.mss() * 3 / 2) <= ceiling * 1.01};
  }

  [[nodiscard]] bool applies(const Scene& scene) const {
    if (kind == Ceiling::converged_curve) {
      return epoch.must_converge() && scene.parameters.fast_convergence;
    }
    return kind == Ceiling::either_curve || underused > Time{};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const Reduction& cut = scene.tracker.reduction();
    std::string proviso;
    if (kind == Ceiling::converged_curve) {
      proviso = fmt::format(" if fast convergence lowers W_max to {:.0f}", epoch.converged.w_max);
    } else if (kind == Ceiling::clock_stops) {
      proviso =
          fmt::format(" if the {} of idleness and underuse do not count", to_string(underused));
    }
    return fmt::format(
        "At {} the window is {} bytes. After the reduction from {} to {} at {}, the curve and the "
        "Reno-friendly estimate allow {:.0f}{}.",
        to_string(scene.now()), scene.after().value, cut.before.value, cut.after.value,
        to_string(cut.at), ceiling, proviso);
  }

  EpochWatch epoch;
  Time underused;
  Time last_ack;
  bool was_underused = false;
  double ceiling = 0;
};

// The window keeps ahead of a follower that chases the curve more slowly than RFC 9438 §4.4 does,
// on a clock that starts as late and stops as often as any sound controller's.
struct OnCurve {
  static constexpr Occasions occasions = occasion::notable;
  // §4.4, applied packet by packet, closes 63% of the gap to its target in a round.
  static constexpr double gain = 0.6;

  Outcome<> observe(const Scene& scene) {
    epoch.observe(scene);
    const Reading& reading = scene.reading();
    if (reading.reduces) {
      follower = real_bytes(scene.after());
      t = 0;
      has_begun = false;
    }
    if (!epoch.is_known() || scene.kind != EventKind::ack) {
      return {};
    }
    if (has_begun && reading.is_interrupted) {
      restart(scene);
    } else if (has_begun) {
      t += real_seconds(scene.tracker.busy() - busy_before);
    }
    busy_before = scene.tracker.busy();
    has_begun |= reading.owed > Bytes{};
    // Below W_est, §4.3 applies instead.
    if (reading.owed == Bytes{} || lowest(t) <= epoch.w_est()) {
      return {};
    }
    const double target = std::clamp(lowest(t + real_seconds(scene.tracker.min_rtt())), follower,
                                     1.5 * std::max(follower, 0.0));
    follower += gain * std::min(reading.rounds_owed, 1.0) * (target - follower);
    return {true, real_bytes(scene.after() + scene.mss() * 3 / 2) >= follower * 0.99};
  }

  // A controller may stop its clock for a little too long, or start again from a plateau.
  void restart(const Scene& scene) {
    t = std::max(0.0, t - 2 * real_seconds(scene.tracker.max_rtt()));
    for (Curve* curve : {&epoch.plain, &epoch.converged}) {
      if (follower >= curve->w_max) {
        *curve = {curve->c, follower, t};
      } else if (curve->at(t) > follower) {
        curve->pass_through(t, follower);
      }
    }
  }

  [[nodiscard]] double lowest(double when) const {
    return std::min(epoch.plain.at(when), epoch.converged.at(when));
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const Reduction& cut = scene.tracker.reduction();
    return fmt::format(
        "At {} the window is {} bytes. After the reduction from {} to {} at {}, following the "
        "curve would have made it at least {:.0f}.",
        to_string(scene.now()), scene.after().value, cut.before.value, cut.after.value,
        to_string(cut.at), follower);
  }

  EpochWatch epoch;
  double follower = 0;
  double t = 0;
  Time busy_before;
  bool has_begun = false;
};

template <class Watcher>
Property of_cubic(std::string_view name, std::string_view statement, std::string_view source) {
  return watched_by<Watcher>({.name = name,
                              .severity = Severity::warning,
                              .statement = statement,
                              .source = source,
                              .is_about_cubic = true});
}

}  // namespace

std::vector<Property> curve_properties() {
  return {
      watched_by<KeepsGrowing>({"keeps-growing", Severity::error,
                                "Without loss, a full window goes on growing, whatever its size.",
                                "RFC 9002 §7.3.3"}),
      watched_by<RenoFriendly>({"reno-friendly", Severity::warning,
                                "Congestion avoidance gains at least alpha packets a round, "
                                "however the ACKs are grouped.",
                                "RFC 9438 §4.3"}),
      of_cubic<UnderCurve<Ceiling::either_curve>>(
          "curve-ceiling", "The window stays under the cubic curve or the Reno-friendly estimate.",
          "RFC 9438 §4.2"),
      of_cubic<OnCurve>("curve-floor", "A full window keeps up with the cubic curve.",
                        "RFC 9438 §4.4"),
      of_cubic<UnderCurve<Ceiling::converged_curve>>(
          "fast-convergence", "A loss below the previous peak lowers the curve's plateau.",
          "RFC 9438 §4.7"),
      of_cubic<UnderCurve<Ceiling::clock_stops>>(
          "underuse-stops-curve", "The curve does not advance while the window is underused.",
          "RFC 9438 §5.8"),
  };
}

}  // namespace cubicheck
