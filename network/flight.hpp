#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/event.hpp"
#include "network/packet_set.hpp"

namespace cubicheck {

// The packets in flight. Every `Event` is made here, so its derived members are always right.
// An event's packets are valid until the next event is made.
class Flight {
 public:
  void clear();

  // Packet numbers must rise.
  Event send(Time now, PacketNumber number, Bytes bytes);
  // `numbers` must be ascending, not empty, and in flight.
  Event ack(Time now, std::span<const PacketNumber> numbers, Time latest_rtt, Time min_rtt);
  Event lose(Time now, std::span<const PacketNumber> numbers, bool by_timer);
  // `number` must be in flight, and stays so.
  Event mark(Time now, PacketNumber number);
  // The latest event must be a loss.
  Event persistent_congestion(Time now);
  // Of any kind but those above. `numbers`, if the kind names packets that were sent before, must
  // be ascending, not empty, and among those that it can name.
  Event make(EventKind kind, Time now, std::span<const PacketNumber> numbers = {});
  // Of any kind that brings a new packet.
  Event add(EventKind kind, Time now, PacketNumber number, Bytes bytes);
  // Whether an event of this kind can name the packet now.
  [[nodiscard]] bool can_name(EventKind kind, PacketNumber number) const;
  // The like of `event`, from another run, at `now`, for those of its packets that are in flight
  // here. It must be one that `can_repeat`.
  [[nodiscard]] bool can_repeat(const Event& event) const;
  Event repeat(const Event& event, Time now);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  // Null unless it is in flight.
  [[nodiscard]] const Packet* find(PacketNumber number) const;
  // The numbers of up to `count` packets, oldest first, after the `skip` oldest.
  void oldest(std::size_t skip, std::size_t count, std::vector<PacketNumber>& numbers) const;

  // The path MTU probe that is in flight, if one is.
  [[nodiscard]] std::optional<PacketNumber> probe() const;
  // Only the newest `lost_packets_kept` are sure to be there.
  [[nodiscard]] const network::PacketSet& lost() const { return lost_; }
  [[nodiscard]] const network::PacketSet& old_path() const { return old_path_; }
  [[nodiscard]] const network::PacketSet& uncounted() const { return uncounted_; }

  static constexpr std::size_t lost_packets_kept = 4'096;

 private:
  Event empty_flight(EventKind kind, Time now);
  Event take(network::PacketSet& from, EventKind kind, Time now,
             std::span<const PacketNumber> numbers);
  void remember_lost();
  [[nodiscard]] std::size_t index_of(PacketNumber number) const;
  Event remove(EventKind kind, Time now, std::span<const PacketNumber> numbers);
  [[nodiscard]] Event event(EventKind kind, Time now, std::span<const Packet> packets) const;

  // A packet that has left keeps its place, with no bytes, until all before it have left too.
  std::vector<Packet> packets_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
  Bytes bytes_;
  std::vector<Packet> removed_;
  std::vector<PacketNumber> repeated_;
  network::PacketSet lost_;
  network::PacketSet old_path_;
  network::PacketSet uncounted_;
  PacketNumber probe_ = -1;
  // Since the last ACK.
  std::int64_t probe_timeouts_ = 0;
  std::int64_t retransmission_timeouts_ = 0;
};

}  // namespace cubicheck
