#include "network/history.hpp"

namespace cubicheck {

bool History::SameAnswer::operator()(const Observation<>& a, const Observation<>& b) const {
  bool is_same = true;
  Observation<>::fields(
      [&](const char*, const auto& x, const auto& y) {
        if constexpr (requires { x.is_set; }) {
          is_same &= x.is_set == y.is_set && x.value == y.value;
        } else {
          is_same &= x == y;
        }
      },
      a, b);
  return is_same;
}

void History::truncate(std::size_t size) {
  if (size >= entries_.size()) {
    return;
  }
  const Entry last = size > 0 ? entries_[size - 1] : Entry{};
  entries_.truncate(size);
  packets_.truncate(last.first_packet + last.packet_count);
  details_.truncate(last.details_end);
  answers_.truncate(size > 0 ? answer_of_[size - 1] + 1 : 0);
  answer_of_.truncate(size);
}

void History::append(const Event& event, const Observation<>& seen) {
  const Details details{event.latest_rtt, event.min_rtt};
  const bool has_details = details != Details{};
  if (has_details) {
    details_.push_back_if_new(details);
  }
  entries_.push_back({event.now, event.bytes_in_flight, event.oldest_sent_at,
                      static_cast<std::uint32_t>(packets_.size()),
                      static_cast<std::uint32_t>(event.packets.size()),
                      static_cast<std::uint32_t>(details_.size()), event.kind, event.by_timer,
                      event.blocked, has_details});
  for (const Packet& packet : event.packets) {
    packets_.push_back(packet);
  }
  answers_.push_back_if_new(seen);
  answer_of_.push_back(static_cast<std::uint32_t>(answers_.size() - 1));
}

void History::attribute_losses_to_ack_at(Time now) {
  for (std::size_t i = size();
       i > 0 && entries_[i - 1].now == now && about(entries_[i - 1].kind).may_precede_ack; --i) {
    entries_.change(i - 1).by_timer = false;
  }
}

}  // namespace cubicheck
