#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "model/units.hpp"

namespace cubicheck {

struct Packet {
  PacketNumber number = 0;
  Time sent_at;
  Bytes bytes;
};

// One ACK makes up to four events, all at one time, in the order of RFC 9002 §A.7: `ecn`, `loss`,
// `persistent_congestion`, `ack`.
enum class EventKind : std::uint8_t {
  send,
  ack,
  loss,
  // The ECN-CE count has risen. Its packet is the newest that the ACK covers, and is still in
  // flight.
  ecn,
  // The loss just before amounts to this (RFC 9002 §7.6). Its packet is the newest of those lost.
  persistent_congestion,
};

[[nodiscard]] constexpr std::string_view name_of(EventKind kind) {
  constexpr std::array names{"send", "ack", "loss", "ecn", "persistent-congestion"};
  return names.at(static_cast<std::size_t>(kind));
}

// One line of a trace, with what follows from the lines before it filled in.
struct Event {
  EventKind kind = EventKind::send;
  // Of a loss: no ACK declared it. Otherwise that ACK follows, at the same time.
  bool by_timer = false;
  // After this event the sender had data, but the rest of the window was too small to use.
  bool blocked = false;
  Time now;
  // Ascending and never empty. Borrowed: copy what must outlive the call.
  std::span<const Packet> packets;
  Time latest_rtt;
  Time min_rtt;
  // After the event. With nothing in flight, `oldest_sent_at` is `now`.
  Bytes bytes_in_flight;
  Time oldest_sent_at;

  // Whether it comes of an ACK whose own event is yet to follow.
  [[nodiscard]] constexpr bool precedes_its_ack() const {
    return kind != EventKind::send && kind != EventKind::ack && !by_timer;
  }

  [[nodiscard]] constexpr Bytes bytes() const {
    Bytes total;
    for (const Packet& packet : packets) {
      total += packet.bytes;
    }
    return total;
  }
};

}  // namespace cubicheck
