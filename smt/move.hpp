#pragma once

#include "model/event.hpp"
#include "model/numbers.hpp"

namespace cubicheck::smt {

// A send, congestion, an ACK, or one packet of an ACK.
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
  // The loss is an ECN mark or persistent congestion, and takes nothing from the flight.
  typename N::Bool is_mark{};
  typename N::Bool is_collapse{};
  // The loss spans enough time for a controller that is not told to take it for a collapse.
  typename N::Bool is_long{};
  // Of a whole ACK: the bytes of all its packets but one, if each were full.
  typename N::Bytes more_bytes{};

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
    visit("is_mark", move.is_mark...);
    visit("is_collapse", move.is_collapse...);
    visit("is_long", move.is_long...);
    visit("more_bytes", move.more_bytes...);
  }
};

// Calls `visit` with each move that makes up `event`, an ACK a packet at a time. The proofs leave
// the events of version 2 out, and those of the model leave out marks and collapses too.
void for_each_move(const Event& event, auto&& visit, bool with_signals = false) {
  const auto move_of = [&](const Packet& packet) {
    return Move<Concrete>{.blocked = event.blocked,
                          .now = event.now,
                          .packet_number = packet.number,
                          .sent_at = packet.sent_at,
                          .bytes = packet.bytes,
                          .packets = 1,
                          .latest_rtt = event.latest_rtt,
                          .min_rtt = event.min_rtt,
                          .oldest_sent_at = event.oldest_sent_at};
  };
  switch (event.kind) {
    case EventKind::send: {
      Move<Concrete> send = move_of(event.packets.back());
      send.is_send = true;
      visit(send);
      break;
    }
    case EventKind::loss: {
      Move<Concrete> loss = move_of(event.packets.back());
      loss.is_loss = true;
      loss.by_timer = event.by_timer;
      loss.bytes = event.bytes();
      loss.packets = std::ssize(event.packets);
      visit(loss);
      break;
    }
    case EventKind::ack:
      for (const Packet& packet : event.packets) {
        Move<Concrete> ack = move_of(packet);
        ack.ack_goes_on = &packet != &event.packets.back();
        ack.blocked = event.blocked && !ack.ack_goes_on;
        visit(ack);
      }
      break;
    case EventKind::ecn:
    case EventKind::persistent_congestion: {
      Move<Concrete> signal = move_of(event.packets.back());
      signal.is_loss = true;
      signal.by_timer = event.by_timer;
      signal.is_mark = event.kind == EventKind::ecn;
      signal.is_collapse = !signal.is_mark;
      signal.bytes = {};
      if (with_signals) {
        visit(signal);
      }
      break;
    }
    case EventKind::late_ack:
    case EventKind::probe_timeout:
    case EventKind::retransmission_timeout:
    case EventKind::discard:
    case EventKind::mss:
    case EventKind::path:
    case EventKind::old_path_ack:
    case EventKind::old_path_loss:
    case EventKind::uncounted_send:
    case EventKind::uncounted_ack:
    case EventKind::uncounted_loss:
    case EventKind::mtu_probe:
    case EventKind::mtu_probe_loss:
      break;
  }
}

}  // namespace cubicheck::smt
