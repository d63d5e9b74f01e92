#pragma once

#include "properties/statements/boundary.hpp"
#include "properties/statements/curve_clock.hpp"
#include "properties/statements/minimum.hpp"
#include "smt/move.hpp"

// All that is around a controller in a proof: the clocks, the monitors, and a summary of the
// packets in flight that has the same size however many there are.
namespace cubicheck::smt {

template <Numbers N>
struct Monitors {
  NoFutureBoundary<N> boundary;
  EscapesMinimum<N> escape;
  RollbackKeepsShift<N> rollback;

  // Every property that can be proved, those with no memory too.
  constexpr void for_each(auto&& visit) const {
    visit(boundary);
    visit(NoFutureBoundaryAnyLoss<N>{});
    visit(escape);
    visit(MinimumWindow<N>{});
    visit(IdleKeepsCurve<N>{});
    visit(IdleShiftsExactly<N>{});
    visit(WaitingShiftsNothing<N>{});
    visit(rollback);
  }

  static constexpr void fields(auto&& visit, auto&... monitors) {
    visit("boundary", monitors.boundary...);
    visit("escape", monitors.escape...);
    visit("rollback", monitors.rollback...);
  }
};

// What the moves so far imply. A controller has no say in it, so none of its bugs can rule out an
// execution.
template <Numbers N>
struct Path {
  typename N::Time now{};
  typename N::Time last_sent{};
  typename N::Time last_ack{};
  typename N::Time last_loss{};
  typename N::Bytes bytes_in_flight{};
  // As of the last complete event.
  typename N::Time oldest_sent_at{};
  typename N::Bool within_ack{};
  // The last event was a loss that an ACK declared, so that ACK is next.
  typename N::Bool ack_is_due{};

  [[nodiscard]] constexpr Path after(const Move<N>& move) const {
    return {move.now,
            N::select(move.is_send, move.now, last_sent),
            N::select(move.is_ack(), move.now, last_ack),
            N::select(move.is_loss, move.now, last_loss),
            N::select(move.is_send, bytes_in_flight + move.bytes, bytes_in_flight - move.bytes),
            N::select(move.ack_goes_on, oldest_sent_at, move.oldest_sent_at),
            move.ack_goes_on,
            move.is_loss && !move.by_timer};
  }

  static constexpr void fields(auto&& visit, auto&... path) {
    visit("now", path.now...);
    visit("last_sent", path.last_sent...);
    visit("last_ack", path.last_ack...);
    visit("last_loss", path.last_loss...);
    visit("bytes_in_flight", path.bytes_in_flight...);
    visit("oldest_sent_at", path.oldest_sent_at...);
    visit("within_ack", path.within_ack...);
    visit("ack_is_due", path.ack_is_due...);
  }
};

template <Numbers N>
struct World {
  Connection<N> connection;
  Path<N> path;
  // After the last complete event. Within an ACK, the path and the controller are ahead of it.
  Moment<N> settled;
  typename N::Time longest_wait{};
  Monitors<N> monitors;

  static constexpr void fields(auto&& visit, auto&... world) {
    visit("connection", world.connection...);
    visit("path", world.path...);
    visit("settled", world.settled...);
    visit("longest_wait", world.longest_wait...);
    visit("monitors", world.monitors...);
  }
};

template <Numbers N>
[[nodiscard]] constexpr World<N> initial_world(const Connection<N>& connection,
                                               const Observation<N>& seen) {
  return {.connection = connection, .settled = {.seen = seen}};
}

template <Numbers N>
struct Successor {
  World<N> world;
  // Means something only once the event is complete.
  Transition<N> transition;

  [[nodiscard]] constexpr Outcome<N> outcome(std::string_view property,
                                             const Parameters& parameters) const {
    Outcome<N> outcome;
    world.monitors.for_each([&](const auto& monitor) {
      if (monitor.name == property) {
        outcome = monitor.judge(parameters, transition);
      }
    });
    return {outcome.premise && !world.path.within_ack, outcome.conclusion};
  }
};

// `seen` is what the controller shows after the move. Within an ACK, nothing reads it.
template <Numbers N>
[[nodiscard]] constexpr Successor<N> successor(const Parameters& parameters, const World<N>& world,
                                               const Move<N>& move, const Observation<N>& seen) {
  World<N> next = world;
  next.path = world.path.after(move);

  Transition<N> event{
      .is_send = move.is_send,
      .is_ack = move.is_ack(),
      .is_loss = move.is_loss,
      .by_timer = move.by_timer,
      .mss = world.connection.mss,
      .longest_wait = world.longest_wait,
      .before = world.settled,
      .after = {move.now, next.path.bytes_in_flight, move.oldest_sent_at, move.blocked, seen}};
  event.note_wait();
  N::branch(next, !move.ack_goes_on, [&] {
    next.settled = event.after;
    next.longest_wait = event.longest_wait;
    next.monitors = {world.monitors.boundary.after(parameters, event),
                     world.monitors.escape.after(parameters, event),
                     world.monitors.rollback.after(parameters, event)};
  });
  return {next, event};
}

}  // namespace cubicheck::smt
