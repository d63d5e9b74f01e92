#pragma once

#include <optional>

#include "model/controller.hpp"

namespace cubicheck::judge {

// A stretch with no loss in which a sender with data stayed at its minimum window.
struct Pinned {
  // The events before its first send.
  std::size_t lead_in = 0;
  Time from;
  // Its latest ACK.
  Time until;
  Bytes cwnd;
  Bytes acked;
  // How often the recovery start passed from behind the clock to ahead of it.
  std::int64_t flips = 0;

  [[nodiscard]] std::int64_t rounds() const { return acked.value / std::max(cwnd, 1_bytes).value; }
};

// Measures a stall, for an explanation or a simulation. `escapes-minimum` says if it is too long.
class StallMeter {
 public:
  explicit StallMeter(Bytes minimum) : minimum_(minimum) {}

  void observe(const Event& event, const Observation<>& seen) {
    const bool is_ack = event.kind == EventKind::ack;
    if (current_ && is_ack) {
      current_->acked += event.bytes();
      current_->until = event.now;
      latest_ = *current_;
    }
    if (event.kind == EventKind::loss || seen.cwnd > minimum_ || (is_ack && !was_full_)) {
      current_.reset();
    } else if (!current_ && event.kind == EventKind::send) {
      latest_ = current_.emplace(Pinned{events_, event.now, event.now, seen.cwnd});
    }
    if (current_ && seen.recovery_start.is_set && seen.recovery_start.value >= event.now &&
        boundary_ < event.now) {
      ++current_->flips;
    }
    boundary_ = seen.recovery_start.value;
    was_full_ = event.bytes_in_flight >= seen.cwnd || event.blocked;
    ++events_;
  }

  [[nodiscard]] bool is_pinned() const { return current_.has_value(); }
  // The stretch that is going on, or else the last one.
  [[nodiscard]] const Pinned& latest() const { return latest_; }
  [[nodiscard]] std::size_t events() const { return events_; }

 private:
  Bytes minimum_;
  std::optional<Pinned> current_;
  Pinned latest_;
  Time boundary_;
  std::size_t events_ = 0;
  bool was_full_ = false;
};

}  // namespace cubicheck::judge
