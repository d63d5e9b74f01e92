#pragma once

#include <cstddef>
#include <vector>

#include "model/controller.hpp"

namespace cubicheck {

// The events of one run, each with what the controller showed after it. Clearing keeps the memory.
class History {
 public:
  void clear() { truncate(0); }

  void truncate(std::size_t size) {
    if (size < entries_.size()) {
      packets_.resize(entries_[size].first_packet);
      entries_.resize(size);
    }
  }

  void append(const Event& event, const Observation<>& seen = {}) {
    entries_.push_back({event, seen, packets_.size()});
    for (const Packet& packet : event.packets) {
      packets_.push_back(packet);
    }
  }

  // For a recording, which shows only by the next line whether an ACK declared a loss.
  void attribute_losses_to_ack_at(Time now) {
    for (auto last = entries_.rbegin(); last != entries_.rend() && last->event.now == now &&
                                        about(last->event.kind).may_precede_ack;
         ++last) {
      last->event.by_timer = false;
    }
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const Observation<>& seen(std::size_t index) const { return entries_[index].seen; }

  // Its packets are valid until the history changes.
  [[nodiscard]] Event event(std::size_t index) const {
    Event event = entries_[index].event;
    event.packets = {packets_.data() + entries_[index].first_packet, event.packets.size()};
    return event;
  }

 private:
  struct Entry {
    Event event;
    Observation<> seen;
    std::size_t first_packet = 0;
  };

  std::vector<Entry> entries_;
  std::vector<Packet> packets_;
};

}  // namespace cubicheck
