#include "properties/envelopes/reduction_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

// RFC 9002 §7.3.2: the window must be reduced before the recovery period ends, not at its start.
template <bool by_ecn>
struct CutsWindow {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;
  // The share of the window that the mildest reduction leaves.
  static constexpr double mildest = 0.95;

  static Outcome<> observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    if (!cut.is_certain || cut.by_ecn != by_ecn ||
        cut.before < scene.tracker.highest_floor() + scene.mss() * 2) {
      return {};
    }
    if (real_bytes(cut.lowest) <= mildest * real_bytes(cut.before) + 1) {
      return {true, true};
    }
    // The ACK that ends recovery may both reduce the window and grow it again.
    const double regrown = real_bytes(scene.mss() * cut.packets_acked / 2);
    return {scene.reading().ends_recovery &&
                real_bytes(scene.after()) > 0.9 * real_bytes(cut.before) + regrown,
            false};
  }

  static bool is_waiting(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    return cut.is_open && cut.is_certain && cut.by_ecn == by_ecn &&
           real_bytes(cut.lowest) > mildest * real_bytes(cut.before) + 1;
  }

  static std::string cause(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    return fmt::format(
        "The {} at {} finds the window at {} bytes, and up to the end of recovery at {} it is "
        "never "
        "below {}.",
        by_ecn ? "ECN mark" : "loss", to_string(cut.at), cut.before.value, to_string(scene.now()),
        cut.lowest.value);
  }
};

// RFC 9438 §4.6 takes beta of the flight size, or of the window.
struct CutsByBeta {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;

  Outcome<> observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    const Reading& reading = scene.reading();
    is_pending = (is_pending || reading.reduces) && !reading.collapses && !reading.undoes;
    if (!is_pending || !cut.is_certain || cut.by_ecn) {
      return {};
    }
    if (reading.reduces && !cut.is_gradual) {
      is_pending = false;
      return {true, fits(scene, cut.after, {})};
    }
    if (!reading.ends_recovery) {
      return {};
    }
    is_pending = false;
    // Under PRR the window may have to slow start back up to the threshold.
    const Bytes regrown = scene.mss() * cut.packets_acked;
    return {true, fits(scene, scene.after(), regrown) || fits(scene, cut.after, {}) ||
                      scene.tracker.follows_flight(scene.transition.before)};
  }

  static bool fits(const Scene& scene, Bytes cwnd, Bytes regrown) {
    const Reduction& cut = scene.tracker.reduction();
    const auto is_beta_of = [&](Bytes least, Bytes most) {
      const double slack = std::max(real_bytes(scene.mss()), 0.02 * real_bytes(most));
      const double beta = scene.parameters.beta;
      const double highest =
          std::max(beta * real_bytes(most), real_bytes(scene.tracker.highest_floor()));
      return real_bytes(cwnd) >= beta * real_bytes(least) - slack &&
             real_bytes(cwnd - regrown) <= highest + slack;
    };
    // RFC 7661 §4.4 uses a recent flight rather than the present one.
    const Bytes recent = std::min(scene.tracker.recent_flight(), cut.before);
    return is_beta_of(cut.before, cut.before) ||
           is_beta_of(cut.flight_after, std::max(cut.flight_before, recent));
  }

  static std::string cause(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    return fmt::format(
        "The loss at {} takes the window from {} to {} bytes, {:.3f} of it. That is not {} of the "
        "window, nor of the {} bytes in flight.",
        to_string(cut.at), cut.before.value, scene.after().value,
        real_bytes(scene.after()) / real_bytes(cut.before), scene.parameters.beta,
        cut.flight_before.value);
  }

  bool is_pending = false;
};

struct OneCutPerFlight {
  static constexpr Occasions occasions = occasion::congestion;

  static Outcome<> observe(const Scene& scene) {
    if (scene.reading().age != Age::stale || scene.reading().collapses) {
      return {};
    }
    const Reduction& cut = scene.tracker.reduction();
    const Moment<>& after = scene.transition.after;
    // Under PRR the window sinks with the flight, but no further than one reduction or the flight.
    const bool is_prr = scene.tracker.follows_flight(after) ||
                        (cut.is_gradual && scene.after() >= std::min(after.bytes_in_flight,
                                                                     cut.flight_after * 2 / 5));
    return {true, !lowers_threshold(scene) && (scene.after() >= scene.before() || is_prr)};
  }

  static bool lowers_threshold(const Scene& scene) {
    const auto& before = scene.transition.before.seen.ssthresh;
    const auto& after = scene.transition.after.seen.ssthresh;
    return before.is_set && after.is_set && after.value < before.value;
  }

  static std::string cause(const Scene& scene) {
    const bool is_window = scene.after() < scene.before();
    const auto value = [&](const Moment<>& moment) {
      return is_window ? moment.seen.cwnd.value : moment.seen.ssthresh.value.value;
    };
    return fmt::format(
        "The {} at {} takes {} from {} to {} bytes, though its packets were sent before the latest "
        "congestion event, which has already answered for them.",
        scene.kind == EventKind::ecn ? "ECN mark" : "loss", to_string(scene.now()),
        is_window ? "the window" : "ssthresh", value(scene.transition.before),
        value(scene.transition.after));
  }
};

struct RecoveryNeedsCongestion {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;

  // A controller may leave a loss until the ACK that declared it.
  Outcome<> observe(const Scene& scene) {
    const bool is_ack = scene.kind == EventKind::ack;
    const bool follows_congestion = std::exchange(was_congested, !is_ack);
    return {is_ack && !follows_congestion, !scene.reading().starts_recovery};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} starts a recovery period, though it declares no loss. The {} bytes in "
        "flight "
        "now count as sent in recovery, so their loss would be ignored.",
        to_string(scene.now()), scene.transition.after.bytes_in_flight.value);
  }

  bool was_congested = false;
};

struct NoGrowthInRecovery {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    // PRR may lift the window back to the threshold, or hold it just above the flight.
    const Bytes ceiling = cut.is_gradual
                              ? std::max(scene.tracker.threshold(), cut.flight_before) + scene.mss()
                              : cut.after;
    return {scene.reading().in_recovery, scene.after() <= std::max(scene.before(), ceiling)};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} raises the window from {} to {} bytes, though it covers only packets sent "
        "before the congestion event at {}.",
        to_string(scene.now()), scene.before().value, scene.after().value,
        to_string(scene.tracker.reduction().at));
  }
};

// An ACK names only packets in flight, so no history holds the evidence that RFC 9438 asks for.
struct UndoNeedsEvidence {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    return {reading.ends_recovery || reading.undoes, !reading.undoes};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} takes the window from {} back to {} bytes, which undoes the reduction at "
        "{}, "
        "though no lost packet was ever acknowledged.",
        to_string(scene.now()), scene.before().value, scene.after().value,
        to_string(scene.tracker.reduction().at));
  }
};

struct PersistentCollapse {
  static constexpr Occasions occasions = occasion::congestion;

  static Outcome<> observe(const Scene& scene) {
    const Bytes floor = scene.tracker.highest_floor();
    return {scene.kind == EventKind::persistent_congestion &&
                std::max(scene.before(), scene.tracker.reduction().before) > floor,
            scene.after() <= floor};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("Persistent congestion at {} leaves the window at {} bytes, not at {}.",
                       to_string(scene.now()), scene.after().value,
                       (scene.mss() * scene.parameters.minimum_packets).value);
  }
};

// RFC 9002 §B.8 clears the recovery boundary, so even packets sent earlier count.
struct CollapseRestartsSlowStart {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;

  Outcome<> observe(const Scene& scene) {
    if (scene.kind != EventKind::ack) {
      is_pending = scene.kind == EventKind::persistent_congestion;
      return {};
    }
    due = std::min(scene.transition.bytes_removed(),
                   scene.tracker.slow_start_until() - scene.before());
    const bool applies =
        std::exchange(is_pending, false) && scene.reading().is_saturated && due >= scene.mss() * 2;
    return {applies, scene.growth() > Bytes{}};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After persistent congestion, the ACK at {} leaves the window at {} bytes, where slow "
        "start "
        "would add at least {}.",
        to_string(scene.now()), scene.after().value, due.value);
  }

  bool is_pending = false;
  Bytes due;
};

// A floor shows in a collapse, or when two congestion events in a row change nothing.
struct WindowFloor {
  static constexpr Occasions occasions = occasion::notable;

  Outcome<> observe(const Scene& scene) {
    const bool is_certain = scene.reading().reduces && scene.tracker.reduction().is_certain;
    if (scene.growth() != Bytes{}) {
      ignored = 0;
    } else if (scene.reading().reduces) {
      ignored += is_certain || ignored > 0 ? 1 : 0;
    }
    const bool is_low = scene.after() <= scene.mss() * scene.parameters.minimum_packets;
    const bool collapses =
        scene.kind == EventKind::persistent_congestion && scene.growth() < Bytes{};
    return {is_low || collapses || (is_certain && ignored >= 2), is_low};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "At {} congestion takes the window no lower than {} bytes, which is more than {}.",
        to_string(scene.now()), scene.after().value,
        counted(scene.parameters.minimum_packets, "packet"));
  }

  std::int64_t ignored = 0;
};

}  // namespace

std::vector<Property> reduction_properties() {
  using enum Severity;
  return {
      watched_by<CutsWindow<false>>(
          {"loss-cuts-window", error,
           "Losing a packet sent since the last recovery began reduces the window, by the end of "
           "the new recovery period at the latest.",
           "RFC 9002 §7.3.2"}),
      watched_by<CutsByBeta>({"loss-cuts-by-beta", warning,
                              "That reduction leaves beta of the window, or of the flight.",
                              "RFC 9438 §4.6"}),
      watched_by<CutsWindow<true>>({"ecn-cuts-window", error,
                                    "An ECN-CE mark reduces the window as a loss does.",
                                    "RFC 9002 §7.1", feature::ecn}),
      watched_by<OneCutPerFlight>(
          {"one-cut-per-flight", error,
           "The loss or marking of packets sent before recovery began reduces nothing further.",
           "RFC 9002 §7.3.2"}),
      watched_by<NoGrowthInRecovery>(
          {"no-growth-in-recovery", error,
           "During recovery, ACKs of packets sent before it began do not raise the window.",
           "RFC 9002 §7.3.2"}),
      watched_by<RecoveryNeedsCongestion>({"recovery-needs-congestion", warning,
                                           "Only a loss or an ECN mark starts a recovery period.",
                                           "RFC 9002 §7.3.2", feature::recovery_start}),
      watched_by<UndoNeedsEvidence>(
          {"undo-needs-evidence", error,
           "A reduction is not undone unless a packet declared lost is acknowledged.",
           "RFC 9438 §4.9.2"}),
      watched_by<PersistentCollapse>({"persistent-collapse", error,
                                      "Persistent congestion takes the window to its minimum.",
                                      "RFC 9002 §7.6.2", feature::persistent_congestion}),
      watched_by<CollapseRestartsSlowStart>(
          {"collapse-restarts-slow-start", warning,
           "After persistent congestion, slow start resumes with the next ACK.", "RFC 9002 §B.8",
           feature::persistent_congestion}),
      watched_by<WindowFloor>({"window-floor", warning,
                               "Enough congestion takes the window down to two packets.",
                               "RFC 9002 §7.2"}),
  };
}

}  // namespace cubicheck
