#include "fuzz/shrink_recording.hpp"

#include <algorithm>
#include <utility>

#include "fuzz/shrinking.hpp"

namespace cubicheck {
namespace {

// The largest number in the ACK that declares the loss at `index`, or -1 if a timer does.
PacketNumber declaring(const History& history, std::size_t index) {
  while (index < history.size() && history.event(index).precedes_its_ack()) {
    ++index;
  }
  const bool has_ack = index < history.size() && history.event(index).kind == EventKind::ack;
  return has_ack ? history.event(index).packets.back().number : -1;
}

// Dropping a packet can leave a send past the window, or a loss that no later ACK revealed.
std::int64_t departures(const History& history) {
  std::int64_t count = 0;
  PacketNumber largest_acked = -1;
  for (std::size_t i = 0; i < history.size(); ++i) {
    const Event event = history.event(i);
    switch (event.kind) {
      case EventKind::send:
        count += event.bytes_in_flight > history.seen(i).cwnd ? 1 : 0;
        break;
      case EventKind::ack:
        largest_acked = std::max(largest_acked, event.packets.back().number);
        break;
      case EventKind::loss:
        count +=
            event.packets.back().number > std::max(largest_acked, declaring(history, i)) ? 1 : 0;
        break;
      case EventKind::ecn:
      case EventKind::persistent_congestion:
        break;
    }
  }
  return count;
}

std::vector<PacketNumber> packets_sent(const History& history) {
  std::vector<PacketNumber> numbers;
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (history.event(i).kind == EventKind::send) {
      numbers.push_back(history.event(i).packets[0].number);
    }
  }
  return numbers;
}

struct Edit {
  PacketNumber first_dropped = 0;
  PacketNumber last_dropped = -1;
  Stretch shift;
};

// The history after `edit`, with RTT samples to match.
History edited(const History& history, const Edit& edit) {
  History result;
  Flight flight;
  Time min_rtt = max_time;
  const auto is_dropped = [&](const Packet& packet) {
    return packet.number >= edit.first_dropped && packet.number <= edit.last_dropped;
  };
  for (std::size_t i = 0; i < history.size(); ++i) {
    const Event old = history.event(i);
    if (std::all_of(old.packets.begin(), old.packets.end(), is_dropped)) {
      continue;
    }
    Event event = flight.repeat(old, i < edit.shift.event ? old.now : old.now + edit.shift.by);
    event.by_timer = event.kind == EventKind::loss;
    if (event.kind == EventKind::ack) {
      event.latest_rtt = event.now - event.packets.back().sent_at;
      event.min_rtt = min_rtt = std::min(min_rtt, event.latest_rtt);
      result.attribute_losses_to_ack_at(event.now);
    }
    result.append(event);
  }
  return result;
}

bool has_instant_ack(const History& history) {
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (history.event(i).kind == EventKind::ack && history.event(i).latest_rtt == Time{}) {
      return true;
    }
  }
  return false;
}

class RecordingShrinker {
 public:
  RecordingShrinker(Examiner& examiner, Trace trace)
      : examiner_(examiner), best_(std::move(trace)), sent_(packets_sent(best_.history)) {
    best_.schedule.reset();
  }

  Trace shrink() {
    drop_packets();
    round_gaps();
    drop_packets();
    return best_;
  }

 private:
  // Bounds the time spent on a long recording that will not shrink.
  static constexpr std::size_t max_events_replayed = 100'000'000;

  bool attempt(const Edit& edit) {
    events_replayed_ += best_.history.size();
    if (events_replayed_ > max_events_replayed) {
      return false;
    }
    Trace candidate{.connection = best_.connection, .history = edited(best_.history, edit)};
    if (has_instant_ack(candidate.history) || !examiner_.replay(candidate)[0].violation) {
      return false;
    }
    candidate = examiner_.counterexample(0, best_);
    if (departures(candidate.history) > departures(best_.history)) {
      return false;
    }
    best_ = std::move(candidate);
    sent_ = packets_sent(best_.history);
    return true;
  }

  void drop_packets() {
    const auto size = [&] { return sent_.size(); };
    const auto drop = [&](std::size_t from, std::size_t to) {
      return attempt({sent_[from], sent_[to - 1]});
    };
    while (drop_ranges(size, drop)) {
    }
  }

  void round_gaps() {
    for (std::size_t i = 0; i < best_.history.size(); ++i) {
      const Time gap =
          best_.history.event(i).now - (i > 0 ? best_.history.event(i - 1).now : Time{});
      for (const Time rounder : rounder_than(gap, Time{})) {
        if (attempt({.shift = {i, rounder - gap}})) {
          break;
        }
      }
    }
  }

  Examiner& examiner_;
  Trace best_;
  std::vector<PacketNumber> sent_;
  std::size_t events_replayed_ = 0;
};

}  // namespace

Trace shrink_recording(Examiner& examiner, Trace counterexample) {
  return RecordingShrinker{examiner, std::move(counterexample)}.shrink();
}

}  // namespace cubicheck
