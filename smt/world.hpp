#pragma once

#include "model/event.hpp"
#include "model/quiche/model_controller.hpp"
#include "properties/monitor.hpp"
#include "properties/statements/boundary.hpp"
#include "properties/statements/curve_clock.hpp"
#include "properties/statements/minimum.hpp"

// The system that is proved: the model, the monitors, and a summary of the packets in flight that
// has the same size however many there are.
namespace cubicheck::smt {

// A send, a loss, or one packet of an ACK, which is how ACKs of any size are covered.
template <Numbers N>
struct Move {
  typename N::Bool is_send{};
  typename N::Bool is_loss{};
  typename N::Bool by_timer{};
  typename N::Bool ack_goes_on{};
  typename N::Bool blocked{};
  typename N::Time now{};
  typename N::Int packet_number{};
  typename N::Time sent_at{};
  typename N::Bytes bytes{};
  typename N::Int packets{};
  typename N::Time latest_rtt{};
  typename N::Time min_rtt{};
  // Once the event is over.
  typename N::Time oldest_sent_at{};

  [[nodiscard]] constexpr typename N::Bool is_ack() const { return !is_send && !is_loss; }

  static constexpr void fields(auto&& visit, auto&... move) {
    visit("is_send", move.is_send...);
    visit("is_loss", move.is_loss...);
    visit("by_timer", move.by_timer...);
    visit("ack_goes_on", move.ack_goes_on...);
    visit("blocked", move.blocked...);
    visit("now", move.now...);
    visit("packet_number", move.packet_number...);
    visit("sent_at", move.sent_at...);
    visit("bytes", move.bytes...);
    visit("packets", move.packets...);
    visit("latest_rtt", move.latest_rtt...);
    visit("min_rtt", move.min_rtt...);
    visit("oldest_sent_at", move.oldest_sent_at...);
  }
};

// Calls `visit` with each move that makes up `event`. The model ignores other kinds of event.
void for_each_move(const Event& event, auto&& visit) {
  if (event.kind == EventKind::ecn || event.kind == EventKind::persistent_congestion) {
    return;
  }
  const bool is_ack = event.kind == EventKind::ack;
  for (const Packet& packet : is_ack ? event.packets : event.packets.last(1)) {
    const bool goes_on = &packet != &event.packets.back();
    visit(Move<Concrete>{event.kind == EventKind::send, event.kind == EventKind::loss,
                         event.by_timer, goes_on, event.blocked && !goes_on, event.now,
                         packet.number, packet.sent_at, is_ack ? packet.bytes : event.bytes(),
                         is_ack ? 1 : std::ssize(event.packets), event.latest_rtt, event.min_rtt,
                         event.oldest_sent_at});
  }
}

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

template <Numbers N>
struct World {
  Connection<N> connection;
  State<N> model;
  // After the last complete event. Within an ACK, the model is ahead of it.
  Moment<N> settled;
  typename N::Time longest_wait{};
  typename N::Bool within_ack{};
  // The last event was a loss that an ACK declared, so that ACK is next.
  typename N::Bool ack_is_due{};
  Monitors<N> monitors;

  static constexpr void fields(auto&& visit, auto&... world) {
    visit("connection", world.connection...);
    visit("model", world.model...);
    visit("settled", world.settled...);
    visit("longest_wait", world.longest_wait...);
    visit("within_ack", world.within_ack...);
    visit("ack_is_due", world.ack_is_due...);
    visit("monitors", world.monitors...);
  }
};

template <Numbers N>
[[nodiscard]] constexpr World<N> initial_world(const Variant& variant,
                                               const Connection<N>& connection) {
  const State<N> state = initial_state(Config<N>{variant, connection});
  return {.connection = connection, .model = state, .settled = {.seen = observe(state)}};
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
    return {outcome.premise && !world.within_ack, outcome.conclusion};
  }
};

template <Numbers N>
constexpr void advance(const Config<N>& config, State<N>& state, const Move<N>& move) {
  const auto send = [&] {
    advance(config, state, Send<N>{move.now, move.packet_number, move.bytes});
  };
  const auto lose = [&] {
    advance(config, state, Loss<N>{move.now, move.sent_at, move.bytes, move.packets});
  };
  const auto acknowledge = [&] {
    advance(config, state,
            Ack<N>{move.now, move.packet_number, move.sent_at, move.bytes, move.latest_rtt,
                   move.min_rtt});
  };
  N::branch(state, move.is_send, send, [&] { N::branch(state, move.is_loss, lose, acknowledge); });
  N::branch(state, move.blocked, [&] { advance(config, state, Blocked{}); });
}

template <Numbers N>
[[nodiscard]] constexpr Successor<N> successor(const Variant& variant, const Parameters& parameters,
                                               const World<N>& world, const Move<N>& move) {
  World<N> next = world;
  advance(Config<N>{variant, world.connection}, next.model, move);
  next.within_ack = move.ack_goes_on;
  next.ack_is_due = move.is_loss && !move.by_timer;

  Transition<N> event{.is_send = move.is_send,
                      .is_ack = move.is_ack(),
                      .is_loss = move.is_loss,
                      .by_timer = move.by_timer,
                      .mss = world.connection.mss,
                      .longest_wait = world.longest_wait,
                      .before = world.settled,
                      .after = {move.now, next.model.bytes_in_flight, move.oldest_sent_at,
                                move.blocked, observe(next.model)}};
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
