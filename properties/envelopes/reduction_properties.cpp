#include "properties/envelopes/reduction_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/statements/congestion.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// What is left of the latest reduction's base, within a margin.
Interval left_by(double beta, Margin margin, const Scene& scene) {
  // Beta in fixed point is up to 2% out. A tenth is half of the way to the next usual beta.
  const double share = margin == Margin::near ? 0.02 : 0.1;
  // A stack that keeps its window in whole packets rounds each cut by up to one.
  const double rounding = real_bytes(scene.mss());
  const Interval base = scene.tracker.reduction().base;
  // `window-floor` judges the floor of a loss. That of a timeout shows only in ssthresh.
  const Bytes floor = scene.transition.is_timeout ? scene.mss() * scene.parameters.lowest_packets()
                                                  : scene.highest_floor();
  return {beta * base.low * (1 - share) - rounding,
          std::max(beta * base.high * (1 + share), real_bytes(floor)) + rounding};
}

template <bool by_ecn>
constexpr auto not_cut = [](const auto& monitor, const Parameters& design,
                            const Transition<>& event) {
  const Bytes& window = event.recovery.frame.window;
  // Where the ACK comes first, the least window may be one that it has already raised.
  const Bytes before = design.acks_first && !design.cuts_gradually()
                           ? window
                           : std::min(monitor.from, std::max(window, monitor.lowest));
  return fmt::format("The {} should reduce the window of {} bytes. By {} it has not been below {}.",
                     by_ecn ? "ECN mark" : "loss", before.value, to_string(event.after.now),
                     monitor.lowest.value);
};

// RFC 9438 §4.6 and RFC 9002 §7.3.2.
template <Margin margin>
struct CutsByBeta {
  static constexpr Occasions occasions = occasion::recovery | occasion::other;

  Outcome<> observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    const Reading& reading = scene.reading();
    const Recovery<>& recovery = scene.transition.recovery;
    if (reading.reduces) {
      is_pending = cut.is_certain && !cut.by_ecn && !recovery.frame.collapses;
      regrown = 0;
    } else if (scene.transition.overrides_reduction() || scene.transition.may_be_congestion) {
      is_pending = false;
    } else if (scene.transition.is_ack && !recovery.was_stale) {
      regrown += real_bytes(scene.transition.full_bytes);
    }
    if (!is_pending || (scene.parameters.cuts_gradually() && recovery.may_be_open)) {
      return {};
    }
    is_pending = false;
    const Interval expected = left_by(beta(scene), margin, scene);
    const double window = real_bytes(scene.after());
    // Under PRR the window may have to slow start back up to the threshold, or may have restarted.
    const bool may_be_short =
        scene.parameters.cuts_gradually() &&
        (scene.parameters.idle_restart ||
         scene.before() <= scene.transition.before.bytes_in_flight + scene.mss() * 2);
    // Growth in the frame's own ACK is another property's concern.
    const double least = scene.parameters.cuts_gradually() || scene.parameters.acks_first
                             ? window - regrown
                             : real_bytes(recovery.frame.lowest);
    return {true, (window >= expected.low || may_be_short) && least <= expected.high};
  }

  // A profile's word is final. Without one, the RFC's recommendation is worth a warning.
  static double beta(const Scene& scene) {
    const Parameters& design = scene.parameters;
    return design.is_measured && margin == Margin::near ? design.rfc_beta() : design.beta;
  }

  static std::string cause(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    const std::string flight = scene.parameters.cut_from == CutFrom::flight
                                   ? fmt::format(", or of the {} in flight", cut.flight.value)
                                   : "";
    return fmt::format(
        "The loss at {} should leave {} of the window of {} bytes{}. It leaves {}, which is {:.3f} "
        "of the window.",
        to_string(cut.at), beta(scene), cut.before.value, flight, scene.after().value,
        real_bytes(scene.after()) / real_bytes(cut.before));
  }

  bool is_pending = false;
  double regrown = 0;
};

template <Margin margin>
struct ThresholdAfterCut {
  static constexpr Occasions occasions = occasion::recovery;

  Outcome<> observe(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    if (!scene.reading().reduces || !cut.is_certain) {
      return {};
    }
    const double beta = scene.parameters.beta;
    expected = left_by(beta, margin, scene);
    if (cut.by_ecn) {
      // RFC 8511 answers a mark more mildly than a loss.
      expected.high = left_by(std::max(beta, 0.9), margin, scene).high;
    }
    if (scene.reading().collapses && !scene.transition.is_timeout) {
      // RFC 9438 §4.8 reduces it once more.
      expected.low = beta * expected.low - real_bytes(scene.mss());
    }
    if (scene.transition.is_timeout) {
      // RFC 5681 §3.1 and RFC 9438 §4.6. Slow start would otherwise stop short of the minimum.
      expected.low = std::max(
          expected.low,
          real_bytes(scene.mss() * std::min<std::int64_t>(scene.parameters.minimum_packets, 2)));
    }
    const auto& threshold = scene.transition.after.seen.ssthresh;
    const double value = real_bytes(threshold.value);
    return {true, threshold.is_set && value >= expected.low && value <= expected.high};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const auto& threshold = scene.transition.after.seen.ssthresh;
    return fmt::format(
        "The congestion at {}, at a window of {} bytes, should leave ssthresh between {:.0f} and "
        "{:.0f}. It is {}.",
        to_string(scene.now()), scene.tracker.reduction().before.value, std::max(expected.low, 0.0),
        expected.high, threshold.is_set ? std::to_string(threshold.value.value) : "unset");
  }

  Interval expected;
};

constexpr auto cut_again = [](const auto&, const Parameters&, const Transition<>& event) {
  const bool is_window = event.after.seen.cwnd < event.before.seen.cwnd;
  const auto value = [&](const Moment<>& moment) {
    return is_window ? moment.seen.cwnd.value : moment.seen.ssthresh.value.value;
  };
  return fmt::format(
      "The {} at {} is of packets sent before the congestion event at {}, so it should change "
      "nothing. It takes {} from {} to {} bytes.",
      event.is_mark ? "ECN mark" : "loss", to_string(event.after.now),
      to_string(event.recovery.stale_before), is_window ? "the window" : "ssthresh",
      value(event.before), value(event.after));
};

constexpr auto grows_in_recovery = [](const auto&, const Parameters&, const Transition<>& event) {
  return fmt::format(
      "The ACK at {} covers only packets sent before the congestion event at {}, so it should add "
      "nothing. It raises the window from {} to {} bytes.",
      to_string(event.after.now), to_string(event.recovery.stale_before),
      event.before.seen.cwnd.value, event.after.seen.cwnd.value);
};

struct RecoveryNeedsCongestion {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const MaybeTime<Concrete>& before = scene.transition.before.seen.recovery_start;
    const MaybeTime<Concrete>& after = scene.transition.after.seen.recovery_start;
    const Time error{scene.parameters.clock_error_us()};
    const bool is_now = after.value >= scene.now() - error && after.value <= scene.now() + error;
    const bool starts = after.is_set && is_now && !(before.is_set && before.value == after.value);
    return {!scene.transition.recovery.frame.has_congestion, !starts};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The ACK at {} starts a recovery period, though it declares no loss. The {} bytes in "
        "flight now count as sent in recovery, so their loss would be ignored.",
        to_string(scene.now()), scene.transition.after.bytes_in_flight.value);
  }
};

// A recovery start in the wrong unit, or one that is never set, is a fault of the stack or of its
// adapter. Either way, all that is judged of it would mean nothing.
struct RecoveryStartCoversFlight {
  static constexpr Occasions occasions = occasion::recovery;

  static Outcome<> observe(const Scene& scene) {
    const Recovery<>& recovery = scene.transition.recovery;
    const MaybeTime<Concrete>& start = scene.transition.after.seen.recovery_start;
    return {scene.reading().reduces && recovery.frame.must_cut && recovery.is_open,
            start.is_set && start.value >= least(scene)};
  }

  // A stack may take a packet that was sent at the very instant to be fresh.
  static Time least(const Scene& scene) {
    return std::min(scene.tracker.usage().last_sent(), scene.now() - 1_us) -
           Time{scene.parameters.clock_error_us()};
  }

  static std::string cause(const Scene& scene) {
    const MaybeTime<Concrete>& start = scene.transition.after.seen.recovery_start;
    return fmt::format(
        "The congestion at {} begins a recovery period, which covers the packet sent at {}. The "
        "recovery start that is shown is {}. It should be in microseconds, on the events' clock.",
        to_string(scene.now()), to_string(scene.tracker.usage().last_sent()),
        start.is_set ? to_string(start.value) : "unset");
  }
};

// Only a late ACK is the evidence that RFC 9438 asks for. A stack may act on it at the next ACK.
struct UndoNeedsEvidence {
  static constexpr Occasions occasions = occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Recovery<>& recovery = scene.transition.recovery;
    return {(scene.tracker.has_reduced() && !recovery.may_be_open) || scene.reading().undoes,
            !scene.reading().undoes || scene.tracker.reduction_log().has_evidence()};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "The reduction at {} should stand, as no lost packet was ever acknowledged. The ACK at {} "
        "takes the window from {} back to {} bytes.",
        to_string(scene.tracker.reduction().at), to_string(scene.now()), scene.before().value,
        scene.after().value);
  }
};

// Whether this ACK ends a frame with persistent congestion. After a timer's loss no collapse is
// owed, since RFC 9002 §7.6.2 asks for one only at an ACK.
bool ends_outage(const Scene& scene, bool& was_told) {
  return std::exchange(was_told, scene.kind == EventKind::persistent_congestion &&
                                     !scene.transition.by_timer) &&
         scene.transition.is_ack;
}

struct PersistentCollapse {
  static constexpr Occasions occasions = occasion::recovery;

  Outcome<> observe(const Scene& scene) {
    const Frame<>& frame = scene.transition.recovery.frame;
    const bool is_last_chance = ends_outage(scene, was_told);
    const bool is_large = frame.window > scene.highest_floor();
    // A controller that has answered the loss is not waiting for the frame's ACK.
    if (was_told && frame.lowest < frame.window) {
      return {is_large, scene.after() <= scene.highest_floor()};
    }
    return {is_last_chance && is_large, scene.reading().collapses};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "Persistent congestion at {} should take the window to {} bytes. It leaves {}.",
        to_string(scene.now()), (scene.mss() * scene.parameters.minimum_packets).value,
        scene.transition.recovery.frame.lowest.value);
  }

  bool was_told = false;
};

// RFC 9002 §B.8 clears the recovery boundary, so even packets sent earlier count.
struct CollapseRestartsSlowStart {
  static constexpr Occasions occasions = occasion::recovery;

  Outcome<> observe(const Scene& scene) {
    // One that takes whole frames collapses within this ACK.
    const bool has_collapsed = scene.before() <= scene.highest_floor();
    const Frame<>& frame = scene.transition.recovery.frame;
    const bool was_full =
        has_collapsed ? scene.reading().use.is_saturated : frame.flight >= frame.window;
    const Bytes from =
        has_collapsed ? scene.before() : scene.mss() * scene.parameters.lowest_packets();
    due = std::min(real_bytes(scene.transition.bytes_removed()),
                   scene.tracker.slow_start_until() - real_bytes(from));
    const bool applies = ends_outage(scene, was_told) && scene.reading().collapses &&
                         !scene.parameters.acks_first && was_full &&
                         due >= real_bytes(scene.mss() * 2);
    return {applies, scene.after() > from};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After persistent congestion, slow start should add at least {:.0f} bytes for the ACK at "
        "{}. The window stays at {}.",
        due, to_string(scene.now()), scene.after().value);
  }

  bool was_told = false;
  double due = 0;
};

// A floor shows in a collapse, or where a reduction that was due leaves a small window as it is.
template <Margin margin>
struct WindowFloor {
  static constexpr Occasions occasions = occasion::recovery;

  static Outcome<> observe(const Scene& scene) {
    const Frame<>& frame = scene.transition.recovery.frame;
    const bool collapses = scene.kind == EventKind::persistent_congestion &&
                           scene.growth() < Bytes{} && scene.after() <= scene.highest_floor();
    // Under PRR the window first moves later, and a flight may be larger than the window.
    const bool is_due = !frame.goes_on && frame.must_cut && !frame.collapses &&
                        !scene.parameters.cuts_gradually() && !scene.parameters.acks_first &&
                        frame.flight <= frame.window &&
                        frame.window < scene.highest_floor() + scene.mss() * 2;
    // A floor that is fixed in bytes may be a fraction of a packet more.
    const Bytes floor = scene.mss() * packets(scene.parameters);
    const bool is_low = frame.lowest <= (margin == Margin::near ? floor : floor + floor / 3);
    return {is_low || collapses || (is_due && frame.lowest == frame.window), is_low};
  }

  static std::int64_t packets(const Parameters& design) {
    return design.is_measured && margin == Margin::near ? Parameters{}.minimum_packets
                                                        : design.minimum_packets;
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "Enough congestion should take the window down to {}. At {} it goes no lower than {} "
        "bytes.",
        counted(packets(scene.parameters), "packet"), to_string(scene.now()),
        scene.transition.recovery.frame.lowest.value);
  }
};

}  // namespace

std::vector<Property> reduction_properties() {
  using enum Margin;
  return {
      stated_by<LossCutsWindow<Concrete>, not_cut<false>, occasion::recovery | occasion::other>(
          {.statement = "Losing a packet sent since the last recovery began reduces the window: at "
                        "once, or under PRR by the end of the new recovery period.",
           .source = "RFC 9002 §7.3.2",
           .ground = &ground::must,
           .topic = "reduction"}),
      watched_by<CutsByBeta<near>>(
          {.name = "loss-cuts-by-beta",
           .statement = "That reduction leaves beta of the window, or of the flight.",
           .source = "RFC 9438 §4.6; RFC 9002 §7.3.2",
           .ground = &ground::small,
           .topic = "reduction"}),
      watched_by<CutsByBeta<far>>({.name = "loss-cuts-by-beta-far",
                                   .statement = "What a loss leaves is within a tenth of that.",
                                   .source = "RFC 9438 §4.6; RFC 9002 §7.3.2",
                                   .ground = &ground::reduction,
                                   .topic = "reduction",
                                   .far_form_of = "loss-cuts-by-beta"}),
      watched_by<ThresholdAfterCut<near>>(
          {.name = "threshold-after-cut",
           .statement = "A loss, a mark, persistent congestion and a retransmission timeout each "
                        "set ssthresh by beta.",
           .source = "RFC 9438 §4.6, §4.8; RFC 9002 §7.3.2",
           .needs = feature::ssthresh,
           .ground = &ground::small,
           .topic = "reduction"}),
      watched_by<ThresholdAfterCut<far>>({.name = "threshold-after-cut-far",
                                          .statement = "ssthresh is within a tenth of that.",
                                          .source = "RFC 9438 §4.6, §4.8; RFC 9002 §7.3.2",
                                          .needs = feature::ssthresh,
                                          .ground = &ground::reduction,
                                          .topic = "reduction",
                                          .far_form_of = "threshold-after-cut"}),
      stated_by<EcnCutsWindow<Concrete>, not_cut<true>, occasion::recovery | occasion::other>(
          {.statement = "An ECN-CE mark reduces the window as a loss does.",
           .source = "RFC 9002 §7.3.2",
           .needs = feature::ecn,
           .ground = &ground::must,
           .topic = "reduction"}),
      stated_by<OneCutPerFlight<Concrete>, cut_again, occasion::recovery>(
          {.statement = "The loss or marking of packets sent before recovery began reduces nothing "
                        "further.",
           .source = "RFC 9002 §7.3.2",
           .ground = &ground::unintended,
           .topic = "recovery"}),
      stated_by<NoGrowthInRecovery<Concrete>, grows_in_recovery, occasion::recovery_ack>(
          {.statement = "During recovery, ACKs of packets sent before it began do not raise the "
                        "window.",
           .source = "RFC 9002 §7.3.2",
           .ground = &ground::unintended,
           .topic = "recovery"}),
      watched_by<RecoveryNeedsCongestion>(
          {.name = "recovery-needs-congestion",
           .statement = "Only a loss or an ECN mark starts a recovery period.",
           .source = "RFC 9002 §B.6",
           .needs = feature::recovery_start,
           .ground = &ground::should}),
      watched_by<RecoveryStartCoversFlight>(
          {.name = "recovery-start-covers-flight",
           .statement = "When a reduction begins recovery, the recovery start is no earlier than "
                        "the last packet sent.",
           .source = "RFC 9002 §7.3.2",
           .needs = feature::recovery_start,
           .ground = &ground::unintended,
           .topic = "recovery"}),
      watched_by<UndoNeedsEvidence>(
          {.name = "undo-needs-evidence",
           .statement = "A reduction is not undone unless a packet declared lost is acknowledged.",
           .source = "RFC 9002 §7.3.2; RFC 9438 §4.9 excepts only a spurious loss",
           .ground = &ground::must}),
      watched_by<PersistentCollapse>(
          {.name = "persistent-collapse",
           .statement = "Persistent congestion takes the window to its minimum.",
           .source = "RFC 9002 §7.6.2",
           .needs = feature::persistent_congestion,
           .ground = &ground::must}),
      watched_by<CollapseRestartsSlowStart>(
          {.name = "collapse-restarts-slow-start",
           .statement = "After persistent congestion, slow start resumes with the next ACK.",
           .source = "RFC 9002 §B.8",
           .needs = feature::persistent_congestion,
           .ground = &ground::should}),
      watched_by<WindowFloor<near>>(
          {.name = "window-floor",
           .statement =
               "Enough congestion takes the window down to its minimum, two packets unless "
               "declared.",
           .source = "RFC 9002 §7.2",
           .ground = &ground::should,
           .topic = "floor"}),
      watched_by<WindowFloor<far>>({.name = "window-floor-far",
                                    .statement = "The floor is within a third of that minimum.",
                                    .source = "RFC 9002 §7.2",
                                    .ground = &ground::declared,
                                    .topic = "floor",
                                    .far_form_of = "window-floor"}),
  };
}

}  // namespace cubicheck
