#pragma once

#include <cstdint>
#include <span>

#include "model/units.hpp"

namespace cubicheck {

struct Packet {
  PacketNumber number = 0;
  Time sent_at;
  Bytes bytes;
};

enum class EventKind : std::uint8_t { send, ack, loss };

// One line of a trace, with what follows from the lines before it filled in.
struct Event {
  EventKind kind = EventKind::send;
  // Of a loss: no ACK declared it. Otherwise that ACK is the next event, at the same time.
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

  [[nodiscard]] constexpr Bytes bytes() const {
    Bytes total;
    for (const Packet& packet : packets) {
      total += packet.bytes;
    }
    return total;
  }
};

}  // namespace cubicheck
