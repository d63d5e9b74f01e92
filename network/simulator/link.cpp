#include "network/simulator/link.hpp"

#include <cmath>

namespace cubicheck {

Link::Link(const Scenario& scenario, Direction direction, const RunId& run)
    : path_(scenario.path),
      delay_(direction == Direction::data ? path_.rtt / 2 : path_.rtt - path_.rtt / 2),
      microseconds_per_byte_(direction == Direction::data ? 8e6 / path_.bits_per_second : 0) {
  const Bytes queue =
      path_.queue_packets > 0 ? scenario.sender.mss * path_.queue_packets : path_.queue;
  max_backlog_ = static_cast<double>(queue.value) * microseconds_per_byte_;
  for (const LossPhase& phase : scenario.loss) {
    if (phase.direction == direction || phase.direction == Direction::both) {
      phases_.push_back({phase});
    }
  }
  std::seed_seq seeds{run.seed, run.seed >> 32U, static_cast<std::uint64_t>(run.number),
                      static_cast<std::uint64_t>(direction)};
  random_.seed(seeds);
}

std::optional<Time> Link::carry(Time now, Bytes bytes) {
  bool is_lost = false;
  for (Phase& phase : phases_) {
    is_lost |= now >= phase.loss.from && now < phase.loss.until && loses(phase);
  }
  const auto entry = static_cast<double>(now.value);
  if (is_lost || busy_until_ - entry > max_backlog_) {
    return {};
  }
  busy_until_ =
      std::max(busy_until_, entry) + static_cast<double>(bytes.value) * microseconds_per_byte_;

  Time arrival = Time{static_cast<std::int64_t>(std::ceil(busy_until_))} + delay_;
  if (path_.jitter > Time{}) {
    arrival.value +=
        static_cast<std::int64_t>(uniform() * static_cast<double>(path_.jitter.value + 1));
  }
  // Jitter keeps the order; only a packet that is held back is overtaken.
  last_arrival_ = std::max(last_arrival_, arrival);
  const bool is_held = path_.reorder > 0 && uniform() < path_.reorder;
  return is_held ? last_arrival_ + path_.reorder_delay : last_arrival_;
}

bool Link::loses(Phase& phase) {
  const LossPhase& loss = phase.loss;
  if (loss.every > 0) {
    return ++phase.packets % loss.every == 0;
  }
  if (loss.burst == 0 || loss.rate == 1) {
    return uniform() < loss.rate;
  }
  // Gilbert's two states, with the chances that give this rate and this mean length.
  const double ends = 1 / loss.burst;
  const double begins = ends * loss.rate / (1 - loss.rate);
  return phase.in_burst = uniform() < (phase.in_burst ? 1 - ends : begins);
}

// The standard's distributions differ between libraries; its engines do not.
double Link::uniform() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

}  // namespace cubicheck
