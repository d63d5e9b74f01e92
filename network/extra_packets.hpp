#pragma once

#include <algorithm>
#include <vector>

#include "network/flight.hpp"

// What both senders agree on about packets that are out of the ordinary.
namespace cubicheck::network {

// A short header and one ACK frame.
inline constexpr Bytes uncounted_packet_size = 50_bytes;

// No larger than `mss` if that is already the largest payload that UDP has.
[[nodiscard]] constexpr Bytes mtu_probe_size(Bytes mss) {
  return std::min(mss + mss / 8, 65'527_bytes);
}

// Up to so many of the oldest `packets`, whose keys may go (RFC 9002 §6.4). Something is always
// left in flight, as the packet that confirms the next keys is.
inline void pick_discarded(const Flight& flight, std::int64_t packets,
                           std::vector<PacketNumber>& numbers) {
  // The handshake is over within the first few flights.
  constexpr PacketNumber first_after_handshake = 100;
  const std::size_t most = std::max<std::size_t>(flight.size(), 1) - 1;
  flight.oldest(0, std::min(static_cast<std::size_t>(packets), most), numbers);
  std::erase_if(numbers, [&](PacketNumber number) {
    return number >= first_after_handshake || number == flight.probe();
  });
}

}  // namespace cubicheck::network
