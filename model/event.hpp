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

  friend bool operator==(const Packet&, const Packet&) = default;
};

// What a controller can show or take beyond a window, sends, ACKs and losses. A set of bits.
using Features = std::uint32_t;
namespace feature {
inline constexpr Features ssthresh = 1U << 0U;
inline constexpr Features recovery_start = 1U << 1U;
// The `Observation` members from `origin` on.
inline constexpr Features curve_origin = 1U << 2U;
// It takes events of this kind.
inline constexpr Features ecn = 1U << 3U;
inline constexpr Features persistent_congestion = 1U << 4U;
}  // namespace feature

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

// What an event's packets are. `Flight` and trace files go by this alone.
enum class Carries : std::uint8_t {
  // One, which joins the flight.
  new_packet,
  // One or more, which leave it.
  leaving_packets,
  // One, which stays in it.
  packet_in_flight,
  // The newest of the loss just before.
  packet_just_lost,
};

struct KindOfEvent {
  EventKind kind;
  std::string_view name;
  // Only a controller with these gets it.
  Features needs;
  Carries carries;
  // An ACK frame may bring it, ahead of the frame's own `ack`.
  bool may_precede_ack;
};

// In the order of `EventKind`.
inline constexpr std::array<KindOfEvent, 5> event_kinds{{
    {EventKind::send, "send", 0, Carries::new_packet, false},
    {EventKind::ack, "ack", 0, Carries::leaving_packets, false},
    {EventKind::loss, "loss", 0, Carries::leaving_packets, true},
    {EventKind::ecn, "ecn", feature::ecn, Carries::packet_in_flight, true},
    {EventKind::persistent_congestion, "persistent-congestion", feature::persistent_congestion,
     Carries::packet_just_lost, true},
}};

[[nodiscard]] constexpr const KindOfEvent& about(EventKind kind) {
  return event_kinds.at(static_cast<std::size_t>(kind));
}

[[nodiscard]] constexpr std::string_view name_of(EventKind kind) { return about(kind).name; }

// Null if there is none.
[[nodiscard]] constexpr const KindOfEvent* kind_named(std::string_view name) {
  for (const KindOfEvent& kind : event_kinds) {
    if (kind.name == name) {
      return &kind;
    }
  }
  return nullptr;
}

[[nodiscard]] constexpr bool takes(Features features, EventKind kind) {
  return (about(kind).needs & ~features) == 0;
}

// One line of a trace, with what follows from the lines before it filled in.
struct Event {
  EventKind kind = EventKind::send;
  // Of a loss: no ACK declared it. Otherwise that ACK follows, at the same time.
  bool by_timer = false;
  // After this event the sender had data, but the rest of the window was too small to use.
  bool blocked = false;
  Time now;
  // Ascending, and empty if the kind carries none. Borrowed: copy what must outlive the call.
  std::span<const Packet> packets;
  Time latest_rtt;
  Time min_rtt;
  // After the event. With nothing in flight, `oldest_sent_at` is `now`.
  Bytes bytes_in_flight;
  Time oldest_sent_at;

  // Whether it comes of an ACK whose own event is yet to follow.
  [[nodiscard]] constexpr bool precedes_its_ack() const {
    return about(kind).may_precede_ack && !by_timer;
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
