#pragma once

#include "properties/property.hpp"
#include "smt/world.hpp"

// Everything that the proofs assume of the world, each with the words that a verdict shows. It
// reads nothing of the controller.
namespace cubicheck::smt {

template <Numbers N>
constexpr void for_each_assumption(const Connection<N>& connection, auto&& visit) {
  using Bytes = typename N::Bytes;
  visit(
      "Full packets have 1200 to 65527 bytes, the initial window is three packets or more, and "
      "HyStart++ is on or off.",
      connection.mss >= Bytes{1200} && connection.mss <= Bytes{65527} &&
          connection.initial_window >= connection.mss * 3);
}

template <Numbers N>
constexpr void for_each_assumption(const Connection<N>& connection, const Path<N>& path,
                                   const Move<N>& move, auto&& visit) {
  using Time = typename N::Time;
  using Bytes = typename N::Bytes;
  const Bytes& flight = path.bytes_in_flight;
  const Time& oldest = path.oldest_sent_at;
  const auto empties_flight = !move.is_send && move.bytes == flight;

  visit("Time never runs backwards and ends after 285 years; gaps and pauses are otherwise free.",
        move.now >= path.now && move.now <= Time{max_time.value});

  visit(
      "The events are sends, losses and ACKs of any number of packets, in any order. A send may "
      "be short or go past the window.",
      !(move.is_send && move.is_loss) && implies<N>(move.by_timer, move.is_loss) &&
          implies<N>(move.ack_goes_on, move.is_ack() && !empties_flight && !move.blocked) &&
          implies<N>(path.within_ack || path.ack_is_due, move.is_ack() && move.now == path.now) &&
          // An event lists its packets from the oldest, whatever their order on the wire.
          implies<N>(path.within_ack, move.sent_at >= path.acked_sent_at) && move.bytes > Bytes{} &&
          move.packets >= 1 && move.more_bytes >= Bytes{} &&
          implies<N>(!move.is_loss, move.bytes <= connection.mss + move.more_bytes));

  const auto oldest_is_right = N::select(
      move.is_send, move.oldest_sent_at == N::select(flight == Bytes{}, move.now, oldest),
      N::select(empties_flight, move.oldest_sent_at == move.now && path.last_sent < move.now,
                oldest <= move.oldest_sent_at && move.oldest_sent_at <= path.last_sent));
  visit("Only packets in flight are acknowledged or lost, after any RTT from 1 us up.",
        implies<N>(!move.ack_goes_on, oldest_is_right) &&
            implies<N>(!move.is_send, move.bytes <= flight && oldest <= move.sent_at &&
                                          move.sent_at <= path.last_sent &&
                                          move.sent_at < move.now) &&
            move.latest_rtt >= Time{} && move.min_rtt >= Time{});

  visit("A packet is declared lost by the ACK of a later one, or by a timer after such an ACK.",
        implies<N>(move.is_loss && !move.by_timer, !empties_flight) &&
            implies<N>(move.by_timer,
                       N::select(empties_flight, path.last_sent, move.sent_at) < path.last_ack));
}

// What a profile narrows. The RTT has no upper bound, as a packet that is held back waits longer.
template <Numbers N>
constexpr void for_each_assumption(const Narrowing& world, const Connection<N>& connection,
                                   const Move<N>& move, auto&& visit) {
  using Bytes = typename N::Bytes;
  if (const auto& range = world.mss) {
    visit("Full packets have a size that the profile's [world] allows.",
          connection.mss >= Bytes{range->least} && connection.mss <= Bytes{range->most});
  }
  if (const auto& range = world.initial_window) {
    visit("The initial window is one that the profile's [world] allows.",
          connection.initial_window >= connection.mss * range->least &&
              connection.initial_window <= connection.mss * range->most);
  }
  if (const auto& range = world.rtt_us) {
    visit("No packet is acknowledged sooner than the profile's [world] allows.",
          implies<N>(move.is_ack(), move.now - move.sent_at >= typename N::Time{range->least}));
  }
  if (const auto& range = world.duration_us) {
    visit("A connection lasts no longer than the profile's [world] allows.",
          move.now <= typename N::Time{range->most});
  }
}

}  // namespace cubicheck::smt
