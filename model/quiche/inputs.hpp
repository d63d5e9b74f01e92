#pragma once

#include "model/numbers.hpp"

// The events that the pure model steps on. Time arrives inside them.
namespace cubicheck {

template <Numbers N = Concrete>
struct Send {
  typename N::Time now;
  typename N::Int packet_number;
  typename N::Bytes bytes;
};

// One acknowledged packet. An ACK frame is a run of these, in ascending order.
template <Numbers N = Concrete>
struct Ack {
  typename N::Time now;
  typename N::Int packet_number;
  typename N::Time sent_at;
  typename N::Bytes bytes;
  typename N::Time latest_rtt;
  typename N::Time min_rtt;
};

// Packets declared lost together. `sent_at` is that of the highest-numbered one.
template <Numbers N = Concrete>
struct Loss {
  typename N::Time now;
  typename N::Time sent_at;
  typename N::Bytes bytes;
  typename N::Int packets;
};

// The sender has data, and what is left of the window is too small to use.
struct Blocked {};

}  // namespace cubicheck
