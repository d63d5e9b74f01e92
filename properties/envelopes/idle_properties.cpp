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

constexpr auto below_minimum = [](const auto&, const Parameters& parameters,
                                  const Transition<>& event) {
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

template <class Value, auto describe, Occasions occasions = occasion::notable>
Property monitored(Severity severity, Features needs, std::string_view source,
                   std::string_view statement) {
  return watched_by<Provable<Value, describe, occasions>>(
      {Value::name, severity, statement, source, needs});
}

Property of_curve(Property property) {
  property.is_about_cubic = true;
  return property;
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
      monitored<EscapesMinimum<Concrete>, stuck, occasion::any>(
          error, 0, "RFC 9002 §7.3.2",
          "Once loss has stopped, a sender with data leaves the minimum window within --rounds."),
      monitored<MinimumWindow<Concrete>, below_minimum>(error, 0, "RFC 9002 §7.2",
                                                        "The window is never below two packets."),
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
      of_curve(monitored<IdleKeepsCurve<Concrete>, lost_place, occasion::notable_send>(
          error, feature::recovery_start, "RFC 9438 §4.2",
          "Idleness sets the curve's clock back by no more than twice the longest wait.")),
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
