#include "network/flight.hpp"

#include <algorithm>

namespace cubicheck {
namespace {

bool has_left(const Packet& packet) { return packet.bytes == Bytes{}; }

}  // namespace

void Flight::clear() {
  packets_.clear();
  head_ = 0;
  size_ = 0;
  bytes_ = {};
}

Event Flight::send(Time now, PacketNumber number, Bytes bytes) {
  // Reuse the space at the front rather than grow.
  if (packets_.size() == packets_.capacity() && head_ > packets_.size() / 2) {
    packets_.erase(packets_.begin(), packets_.begin() + static_cast<std::ptrdiff_t>(head_));
    head_ = 0;
  }
  Packet& packet = packets_.emplace_back();
  packet.number = number;
  packet.sent_at = now;
  packet.bytes = bytes;
  ++size_;
  bytes_ += bytes;
  return event(EventKind::send, now, {&packets_.back(), 1});
}

Event Flight::ack(Time now, std::span<const PacketNumber> numbers, Time latest_rtt, Time min_rtt) {
  Event ack = remove(EventKind::ack, now, numbers);
  ack.latest_rtt = latest_rtt;
  ack.min_rtt = min_rtt;
  return ack;
}

Event Flight::lose(Time now, std::span<const PacketNumber> numbers, bool by_timer) {
  Event loss = remove(EventKind::loss, now, numbers);
  loss.by_timer = by_timer;
  return loss;
}

Event Flight::mark(Time now, PacketNumber number) {
  return event(EventKind::ecn, now, {find(number), 1});
}

Event Flight::persistent_congestion(Time now) {
  return event(EventKind::persistent_congestion, now, {&removed_.back(), 1});
}

bool Flight::can_repeat(const Event& event) const {
  const auto is_here = [&](const Packet& packet) { return find(packet.number) != nullptr; };
  switch (about(event.kind).carries) {
    case Carries::new_packet:
      return event.packets.size() == 1;
    case Carries::packet_in_flight:
      return !event.packets.empty() && is_here(event.packets[0]);
    case Carries::packet_just_lost:
      return !removed_.empty();
    case Carries::leaving_packets:
      break;
  }
  return std::any_of(event.packets.begin(), event.packets.end(), is_here);
}

Event Flight::repeat(const Event& event, Time now) {
  Event made;
  switch (about(event.kind).carries) {
    case Carries::new_packet:
      made = send(now, event.packets[0].number, event.packets[0].bytes);
      break;
    case Carries::packet_in_flight:
      made = mark(now, event.packets[0].number);
      break;
    case Carries::packet_just_lost:
      made = persistent_congestion(now);
      break;
    case Carries::leaving_packets:
      repeated_.clear();
      for (const Packet& packet : event.packets) {
        if (find(packet.number) != nullptr) {
          repeated_.push_back(packet.number);
        }
      }
      made = remove(event.kind, now, repeated_);
      break;
  }
  Event copy = event;
  copy.now = now;
  copy.packets = made.packets;
  copy.bytes_in_flight = made.bytes_in_flight;
  copy.oldest_sent_at = made.oldest_sent_at;
  return copy;
}

const Packet* Flight::find(PacketNumber number) const {
  const std::size_t index = index_of(number);
  const bool found =
      index < packets_.size() && packets_[index].number == number && !has_left(packets_[index]);
  return found ? &packets_[index] : nullptr;
}

void Flight::oldest(std::size_t skip, std::size_t count, std::vector<PacketNumber>& numbers) const {
  numbers.clear();
  for (std::size_t i = head_; i < packets_.size() && numbers.size() < count; ++i) {
    if (has_left(packets_[i])) {
      continue;
    }
    if (skip > 0) {
      --skip;
    } else {
      numbers.push_back(packets_[i].number);
    }
  }
}

std::size_t Flight::index_of(PacketNumber number) const {
  // Most senders skip no numbers.
  if (head_ < packets_.size() && number >= packets_[head_].number) {
    const auto guess = head_ + static_cast<std::size_t>(number - packets_[head_].number);
    if (guess < packets_.size() && packets_[guess].number == number) {
      return guess;
    }
  }
  const auto found =
      std::partition_point(packets_.begin() + static_cast<std::ptrdiff_t>(head_), packets_.end(),
                           [&](const Packet& packet) { return packet.number < number; });
  return static_cast<std::size_t>(found - packets_.begin());
}

Event Flight::remove(EventKind kind, Time now, std::span<const PacketNumber> numbers) {
  removed_.clear();
  for (const PacketNumber number : numbers) {
    Packet& packet = packets_[index_of(number)];
    removed_.push_back(packet);
    bytes_ -= packet.bytes;
    packet.bytes = {};
  }
  size_ -= numbers.size();
  while (head_ < packets_.size() && has_left(packets_[head_])) {
    ++head_;
  }
  return event(kind, now, removed_);
}

Event Flight::event(EventKind kind, Time now, std::span<const Packet> packets) const {
  return {.kind = kind,
          .now = now,
          .packets = packets,
          .bytes_in_flight = bytes_,
          .oldest_sent_at = size_ > 0 ? packets_[head_].sent_at : now};
}

}  // namespace cubicheck
