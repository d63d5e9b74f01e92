#include "properties/envelopes/idle_properties.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/statements/boundary.hpp"
#include "properties/statements/curve_clock.hpp"
#include "properties/statements/minimum.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

constexpr auto future_boundary = [](const auto&, const Parameters&, const Transition<>& event) {
  return fmt::format(
      "At {} the recovery start is {} in the future, so new packets count as sent in recovery.",
      to_string(event.after.now),
      to_string(event.after.seen.recovery_start.value - event.after.now));
};

constexpr auto below_minimum = [](const Parameters& parameters, const Transition<>& event) {
  return fmt::format("At {} the window is {} bytes, under {} of {} bytes.",
                     to_string(event.after.now), event.after.seen.cwnd.value,
                     counted(parameters.minimum_packets, "packet"), event.mss.value);
};

constexpr auto stuck = [](const auto& monitor, const Parameters& parameters,
                          const Transition<>& event) {
  return fmt::format(
      "The window is still at its minimum, {} bytes, after {} without loss: a grace period and "
      "then {}.",
      event.after.seen.cwnd.value, to_string(monitor.busy),
      counted(parameters.rounds, "full round"));
};

constexpr auto lost_place = [](const auto& monitor, const Parameters&, const Transition<>& event) {
  return fmt::format(
      "The send at {} sets the curve's clock back from {} to {}, though no packet ever waited more "
      "than {}.",
      to_string(event.after.now), to_string(monitor.age(event.before)),
      to_string(monitor.age(event.after)), to_string(event.longest_wait));
};

constexpr auto wrong_shift = [](const auto&, const Parameters&, const Transition<>& event) {
  return fmt::format("The send at {} moves the curve's origin{} by {} after {} of idleness.",
                     to_string(event.after.now),
                     event.before.seen.origin_from_hystart ? ", which HyStart++ set," : "",
                     to_string(origin_shift(event)), to_string(event.idle_time()));
};

constexpr auto idle_returns = [](const auto& monitor, const Parameters&,
                                 const Transition<>& event) {
  const Time restored = event.after.seen.recovery_start.value;
  return fmt::format(
      "The rollback at {} restores an origin of {}, which puts {} of idleness back on the curve.",
      to_string(event.after.now), to_string(restored),
      to_string(monitor.saved.value + monitor.idle - restored));
};

// Runs a monitor value that is written over `Numbers`. `describe` words its violations.
template <class Value, auto describe, Occasions wanted>
struct Provable {
  static constexpr Occasions occasions = wanted;

  Outcome<> observe(const Scene& scene) {
    value = monitor_after(value, scene.parameters, scene.transition);
    return value.judge(scene.parameters, scene.transition);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return describe(value, scene.parameters, scene.transition);
  }

  Value value;
};

// RFC 9438 §4.6 lets ECN marks take the window down to one packet.
struct MinimumWindowWithEcn {
  static constexpr Occasions occasions = occasion::notable;

  Outcome<> observe(const Scene& scene) {
    const Outcome<> outcome = MinimumWindow<Concrete>{}.judge(scene.parameters, scene.transition);
    was_marked = scene.kind == EventKind::ecn || (was_marked && !outcome.conclusion);
    return {true, outcome.conclusion || (was_marked && scene.after() >= scene.mss())};
  }

  [[nodiscard]] static std::string cause(const Scene& scene) {
    return below_minimum(scene.parameters, scene.transition);
  }

  bool was_marked = false;
};

// A controller whose floor is above the declared one must leave that floor instead.
struct EscapesOwnMinimum {
  static constexpr Occasions occasions = occasion::any;

  Outcome<> observe(const Scene& scene) {
    if (!scene.transition.is_send) {
      note_floor(scene);
    } else if (scene.transition.elapsed() == Time{} && scene.growth() == Bytes{}) {
      return {};
    }
    const Parameters parameters = with_floor(scene);
    value = value.after(parameters, scene.transition);
    const Outcome<> outcome = value.judge(parameters, scene.transition);
    if (outcome.premise) {
      rounds_needed = std::max(rounds_needed, value.rounds_needed(parameters, scene.transition));
    }
    return outcome;
  }

  // The floor shows when congestion leaves the lowest window yet where it is, at whole packets.
  void note_floor(const Scene& scene) {
    const Bytes cwnd = scene.after();
    if (cwnd < lowest) {
      lowest = cwnd;
      floor = 0;
    }
    if (scene.reading().reduces && cwnd == lowest && cwnd == scene.before() &&
        cwnd <= scene.tracker.highest_floor() && cwnd.value % scene.mss().value == 0) {
      floor = cwnd.value / scene.mss().value;
    }
  }

  [[nodiscard]] Parameters with_floor(const Scene& scene) const {
    return {.rounds = scene.parameters.rounds,
            .minimum_packets = std::max(scene.parameters.minimum_packets, floor)};
  }

  [[nodiscard]] bool is_waiting(const Scene& scene) const {
    return value.is_waiting(with_floor(scene), scene.transition);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return stuck(value, scene.parameters, scene.transition);
  }

  EscapesMinimum<Concrete> value;
  Bytes lowest{infinity};
  std::int64_t floor = 0;
  std::int64_t rounds_needed = 0;
};

template <class Value, auto describe, Occasions occasions = occasion::notable>
Property monitored(Severity severity, Features needs, std::string_view source,
                   std::string_view statement) {
  return watched_by<Provable<Value, describe, occasions>>(
      {Value::name, severity, statement, source, needs});
}

}  // namespace

std::vector<Property> idle_properties() {
  using enum Severity;
  return {
      monitored<NoFutureBoundary<Concrete>, future_boundary>(
          error, feature::recovery_start, "RFC 9002 §7.3.2",
          "The recovery start is never in the future, provided every loss is declared on an ACK."),
      monitored<NoFutureBoundaryAnyLoss<Concrete>, future_boundary>(
          warning, feature::recovery_start, "RFC 9002 §7.3.2",
          "The recovery start is never in the future, even when a timer declares a loss."),
      watched_by<EscapesOwnMinimum>(
          {EscapesMinimum<Concrete>::name, error,
           "Once loss has stopped, a sender with data leaves the minimum window within --rounds.",
           "RFC 9002 §7.3.2"}),
      watched_by<MinimumWindowWithEcn>({MinimumWindow<Concrete>::name, error,
                                        "The window is never below two packets.", "RFC 9002 §7.2"}),
      {.name = "no-idle-inflation",
       .severity = error,
       .statement = "A longer pause makes the window no larger, unless a rollback or HyStart++ "
                    "supplies the curve's origin.",
       .source = "RFC 9438 §5.8",
       .compare = no_idle_inflation},
      {.name = "no-idle-inflation-any-origin",
       .severity = warning,
       .statement = "A longer pause makes the window no larger, whatever the curve's origin.",
       .source = "RFC 9438 §5.8",
       .compare = no_idle_inflation_any_origin},
      monitored<IdleKeepsCurve<Concrete>, lost_place, occasion::notable_send>(
          error, feature::recovery_start, "RFC 9438 §4.2",
          "Idleness sets the curve's clock back by no more than twice the longest wait."),
      monitored<IdleShiftsExactly<Concrete>, wrong_shift, occasion::notable_send>(
          warning, feature::curve_origin, "RFC 9438 §4.2",
          "Idleness moves the curve's origin by exactly its own length."),
      monitored<WaitingShiftsNothing<Concrete>, wrong_shift>(
          warning, feature::curve_origin, "RFC 9438 §4.2",
          "Time spent waiting for an ACK does not move the curve's origin."),
      monitored<RollbackKeepsShift<Concrete>, idle_returns>(
          warning, feature::curve_origin, "RFC 9438 §4.9.2",
          "A rollback puts no idle time back on the curve."),
  };
}

}  // namespace cubicheck
