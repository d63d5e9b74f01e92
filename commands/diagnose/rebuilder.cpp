#include "commands/diagnose/rebuilder.hpp"

#include <algorithm>

#include "network/sender.hpp"

namespace cubicheck::diagnose {
namespace {

// The records of one ACK are at most this far apart.
constexpr Time step_length = 1_ms;
// A packet with this many after it is forgotten, which bounds the memory.
constexpr PacketNumber max_packets_tracked = 1 << 17;

}  // namespace

Rebuilder::PacketSpace& Rebuilder::space(qlog::Space name) {
  return spaces_.at(static_cast<std::size_t>(name));
}

void Rebuilder::on_send(Time now, const qlog::Record& packet, bool is_blocked) {
  PacketSpace& to = space(packet.space);
  const Packet sent{std::max(next_number_, *packet.number), now, packet.size};
  if (!to.in_flight.emplace(*packet.number, sent).second) {
    return;
  }
  next_number_ = sent.number + 1;
  bytes_ += sent.bytes;
  Event event = flight_.send(now, sent.number, sent.bytes);
  event.blocked = is_blocked;
  last_event_ = now;
  output_.on_event(event, cwnd_);
  for (PacketSpace& from : spaces_) {
    if (!from.in_flight.empty() &&
        from.in_flight.begin()->second.number + max_packets_tracked < sent.number) {
      discard(from, from.in_flight.size() - 1);
    }
  }
}

void Rebuilder::on_ack(Time now, const qlog::Record& packet, qlog::PathId path) {
  if (!step_.acked.empty() || now - step_.now > (step_.awaits_ack ? step_length : Time{})) {
    catch_up(now);
  }
  PacketSpace& from = space(packet.space);
  Time newest_sent_at;
  for (const qlog::AckRange& range : packet.acked) {
    if (range.path != path || from.in_flight.empty() ||
        range.last < from.in_flight.begin()->first) {
      continue;
    }
    from.largest_acked = std::max(from.largest_acked, range.last);
    for (auto entry = from.in_flight.lower_bound(range.first);
         entry != from.in_flight.end() && entry->first <= range.last;) {
      newest_sent_at = std::max(newest_sent_at, entry->second.sent_at);
      entry = take(from, entry, step_.acked);
    }
  }
  if (step_.acked.empty()) {
    return;
  }
  step_.now = now;
  step_.has_metrics = false;
  sample_rtt(now - newest_sent_at);
  // RFC 9002 §6.4: by now the keys of the earlier spaces are gone, and their packets with them.
  for (PacketSpace* earlier = spaces_.data(); earlier != &from; ++earlier) {
    discard(*earlier, 0);
  }
}

void Rebuilder::on_loss(Time now, const qlog::Record& packet) {
  names_losses_ = true;
  PacketSpace& from = space(packet.space);
  if (const auto entry = from.in_flight.find(*packet.number); entry != from.in_flight.end()) {
    declare_lost(now, from, entry);
    step_.awaits_ack |= packet.by_reordering;
  }
}

void Rebuilder::on_metrics(Time now, const qlog::Metrics& metrics) {
  if (now - step_.now > step_length || (step_.has_metrics && now > step_.now)) {
    close_step();
  }
  if (metrics.bytes_in_flight) {
    logs_flight_ = true;
    infer_from_flight(now, *metrics.bytes_in_flight);
  }
  cwnd_ = metrics.cwnd.value_or(cwnd_);
  logged_min_rtt_ = metrics.min_rtt.value_or(logged_min_rtt_);
  step_.has_metrics |= metrics.cwnd || metrics.bytes_in_flight;
}

void Rebuilder::catch_up(Time now) {
  if (!logs_flight_ && !names_losses_) {
    infer_from_thresholds(now);
  }
  close_step();
}

Rebuilder::Entry Rebuilder::take(PacketSpace& from, Entry entry, std::vector<PacketNumber>& into) {
  into.push_back(entry->second.number);
  bytes_ -= entry->second.bytes;
  return from.in_flight.erase(entry);
}

void Rebuilder::declare_lost(Time now, PacketSpace& from, Entry entry) {
  if (step_.has_metrics || now - step_.now > step_length) {
    close_step();
  }
  if (step_.is_empty()) {
    step_.now = std::max(now, last_event_);
  }
  take(from, entry, step_.lost);
}

// RFC 9002 §5.3.
void Rebuilder::sample_rtt(Time rtt) {
  latest_rtt_ = rtt;
  min_rtt_ = std::min(min_rtt_, rtt);
  smoothed_rtt_ = has_acks_ ? (smoothed_rtt_ * 7 + rtt) / 8 : rtt;
  has_acks_ = true;
}

// When RFC 9002 §6.1 declares the packet lost, if no ACK comes for it.
Time Rebuilder::deadline(const PacketSpace& from, Entry entry) const {
  if (entry->first >= from.largest_acked) {
    return max_time;
  }
  return entry->first + packet_threshold <= from.largest_acked
             ? Time{}
             : entry->second.sent_at + loss_delay(std::max(latest_rtt_, smoothed_rtt_));
}

// RFC 9002 says which packets go first, and a drop in the logged flight says when they did.
void Rebuilder::infer_from_flight(Time now, Bytes logged) {
  for (PacketSpace& from : spaces_) {
    while (!from.in_flight.empty()) {
      const auto oldest = from.in_flight.begin();
      // A stack that names its losses gets ample time to name this one.
      const Time due = names_losses_ ? oldest->second.sent_at + loss_delay(smoothed_rtt_) * 4 : now;
      if (oldest->first >= from.largest_acked || bytes_ - oldest->second.bytes < logged ||
          due > now) {
        break;
      }
      ++losses_inferred_;
      declare_lost(now, from, oldest);
    }
  }
}

void Rebuilder::infer_from_thresholds(Time now) {
  for (PacketSpace& from : spaces_) {
    while (!from.in_flight.empty() && deadline(from, from.in_flight.begin()) <= now) {
      const Time due = deadline(from, from.in_flight.begin());
      // The open step's metrics already show what its ACK declared.
      step_.has_metrics = due > step_.now;
      ++losses_inferred_;
      declare_lost(std::max(due, step_.now), from, from.in_flight.begin());
    }
  }
}

// All but the `keep` newest.
void Rebuilder::discard(PacketSpace& from, std::size_t keep) {
  while (from.in_flight.size() > keep) {
    const Packet packet = from.in_flight.extract(from.in_flight.begin()).mapped();
    bytes_ -= packet.bytes;
    flight_.lose(packet.sent_at, {&packet.number, 1}, true);
    output_.on_discard(packet.number);
  }
}

// The controller used the logged one, which may rest on samples from before the log. It is passed
// over while it is the default of 333 ms, or if it is in the wrong unit.
Time Rebuilder::min_rtt() const {
  const bool is_plausible =
      logged_min_rtt_ <= latest_rtt_ + 1_ms && logged_min_rtt_ * 100 > min_rtt_;
  return is_plausible ? logged_min_rtt_ : min_rtt_;
}

void Rebuilder::close_step() {
  const bool has_ack = !step_.acked.empty();
  if (!step_.lost.empty()) {
    std::sort(step_.lost.begin(), step_.lost.end());
    output_.on_event(flight_.lose(step_.now, step_.lost, !has_ack), has_ack ? Bytes{} : cwnd_);
  }
  if (has_ack) {
    std::sort(step_.acked.begin(), step_.acked.end());
    output_.on_event(flight_.ack(step_.now, step_.acked, latest_rtt_, min_rtt()), cwnd_);
  }
  last_event_ = std::max(last_event_, step_.now);
  step_.acked.clear();
  step_.lost.clear();
  step_.awaits_ack = step_.has_metrics = false;
}

}  // namespace cubicheck::diagnose
