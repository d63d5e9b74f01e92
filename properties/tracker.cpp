#include "properties/tracker.hpp"

namespace cubicheck {
namespace {

// Stacks ship minimum windows of up to four packets.
constexpr std::int64_t highest_usual_floor = 4;
// Above RFC 9438 §4.3's alpha for any beta from 0.2.
constexpr double highest_alpha = 2;
// Half of RFC 9406 §4.3's least rise in the RTT that ends slow start.
constexpr Time hystart_rtt_rise = 2_ms;
// From this window on, the original HyStart may end slow start on the spacing of ACKs alone.
constexpr std::int64_t hystart_least_packets = 16;

}  // namespace

void Tracker::start(const Parameters& parameters, const Connection<>& connection, Bytes cwnd,
                    Features features) {
  *this = {};
  features_ = features;
  mss_ = connection.mss;
  initial_window_ = connection.initial_window;
  highest_floor_ = mss_ * std::max(highest_usual_floor, parameters.minimum_packets);
  maximum_ = mss_ * parameters.maximum_packets;
  reno_ceiling_ = real_bytes(cwnd);
  slow_start_limit_ = connection.hystart ? mss_ * hystart_least_packets : Bytes{infinity};
}

void Tracker::observe(const Event& event, const Transition<>& transition) {
  reading_ = {};
  busy_ += transition.elapsed() - transition.idle_time();
  if (event.kind == EventKind::send) {
    on_send(event, transition);
    return;
  }
  reading_.age = age_of(event.packets.back().number);
  if (event.kind == EventKind::ack) {
    on_ack(event, transition);
  } else if (!takes(features_, event.kind)) {
    return;
  } else if (event.kind == EventKind::persistent_congestion) {
    on_collapse(transition, true);
  } else {
    on_congestion(event, transition);
  }
  reduction_.lowest = std::min(reduction_.lowest, transition.after.seen.cwnd);
}

bool Tracker::follows_flight(const Moment<>& moment) const {
  return moment.seen.cwnd >= moment.bytes_in_flight &&
         moment.seen.cwnd <= std::max(moment.bytes_in_flight + mss_ * 2, highest_floor_);
}

void Tracker::on_send(const Event& event, const Transition<>& transition) {
  const PacketNumber number = event.packets[0].number;
  next_number_ = number + 1;
  if (fresh_from_ == never && busy_ > boundary_) {
    fresh_from_ = number;
  }
  last_activity_ = event.now;
  last_send_filled_ = transition.after.window_is_full();
  peak_flight_ = std::max(peak_flight_, event.bytes_in_flight);
  was_interrupted_ |= transition.idle_time() >= min_rtt_;
  // A restart after idleness (RFC 5681 §4.1) may slow start back to where it was.
  if (transition.after.seen.cwnd < transition.before.seen.cwnd) {
    threshold_ = std::max(threshold_, transition.before.seen.cwnd);
    slow_start_until_ = {};
  }
}

void Tracker::on_congestion(const Event& event, const Transition<>& transition) {
  const Moment<>& before = transition.before;
  const Moment<>& after = transition.after;
  if (reading_.age != Age::stale) {
    const Bytes fall = before.seen.cwnd - after.seen.cwnd;
    const bool is_gradual = fall <= transition.bytes_removed() || follows_flight(after);
    // RFC 9002 §7.3.2 lets a sender ignore all congestion until its recovery period has ended.
    const bool is_certain = (reading_.age == Age::fresh && !reduction_.is_open) || !is_gradual;
    reduction_ = {.is_certain = is_certain,
                  .is_gradual = is_gradual,
                  .is_open = true,
                  .by_ecn = event.kind == EventKind::ecn,
                  .at = event.now,
                  .before = before.seen.cwnd,
                  .after = after.seen.cwnd,
                  .flight_before = before.bytes_in_flight,
                  .flight_after = after.bytes_in_flight,
                  .lowest = after.seen.cwnd};
    reading_.reduces = true;
    if (is_gradual) {
      threshold_ = std::max(
          {before.seen.cwnd, after.seen.cwnd, is_certain ? before.bytes_in_flight : threshold_});
    } else {
      threshold_ = after.seen.cwnd;
      reno_ceiling_ = real_bytes(after.seen.cwnd);
    }
    if (is_certain) {
      stale_below_ = next_number_;
      only_stale_acked_ = true;
    }
    slow_start_until_ = {};
    boundary_ = std::max(boundary_, busy_);
    fresh_from_ = never;
  }
  if (event.by_timer) {
    was_interrupted_ = true;
  }
  // A boundary that moves with idleness may take the wait for this timer to be idle.
  if (event.by_timer && after.is_idle()) {
    boundary_ += event.now - last_activity_;
    fresh_from_ = never;
  }
  if (may_be_persistent(event) && after.seen.cwnd <= highest_floor_) {
    on_collapse(transition, false);
  }
}

// A controller that is not told of persistent congestion may work it out (RFC 9002 §7.6.1).
bool Tracker::may_be_persistent(const Event& loss) const {
  return (features_ & feature::persistent_congestion) == 0 &&
         loss.packets.back().sent_at - loss.packets.front().sent_at >= (min_rtt_ + 1_ms) * 3;
}

// RFC 9002 §B.8 clears the recovery boundary, but §7.6.2 does not ask for that.
void Tracker::on_collapse(const Transition<>& transition, bool is_declared) {
  const Bytes before = transition.before.seen.cwnd;
  reading_.collapses = true;
  stale_below_ = 0;
  only_stale_acked_ = false;
  threshold_ = std::max(threshold_, before);
  // RFC 9438 §4.8 may reduce the threshold once more.
  const bool restarts = is_declared && transition.after.seen.cwnd <= highest_floor_ &&
                        !reduction_.is_gradual && reduction_.at == transition.after.now;
  slow_start_until_ = restarts ? before / 2 : Bytes{};
}

void Tracker::on_ack(const Event& event, const Transition<>& transition) {
  const Bytes before = transition.before.seen.cwnd;
  const Bytes after = transition.after.seen.cwnd;
  last_activity_ = event.now;
  note_rtt(event);
  note_use(event, transition);
  note_new_boundary(transition);
  if (reading_.age == Age::stale) {
    reading_.in_recovery = only_stale_acked_;
    const bool rises_with_flight = after > before && event.bytes_in_flight > reduction_.after &&
                                   after >= event.bytes_in_flight;
    if (reduction_.is_open && !reduction_.is_gradual && (after < before || rises_with_flight)) {
      reduction_.is_gradual = true;
      threshold_ = std::max(threshold_, reduction_.before);
    }
    if (reading_.in_recovery) {
      return;
    }
  }
  const auto packets = static_cast<std::int64_t>(event.packets.size());
  only_stale_acked_ = false;
  reduction_.packets_acked += packets;
  if (reading_.age == Age::fresh && reduction_.is_open) {
    reduction_.is_open = false;
    reading_.ends_recovery = true;
  }
  reading_.rounds_allowed = real_bytes(mss_ * packets) / real_bytes(std::max(before, mss_));
  if (reading_.owed > Bytes{}) {
    reading_.rounds_owed = real_bytes(reading_.owed) / real_bytes(std::max({before, after, mss_}));
  }
  reno_ceiling_ = std::max(reno_ceiling_, real_bytes(before)) +
                  highest_alpha * real_bytes(mss_) * reading_.rounds_allowed;
  note_undo(event, transition);
}

// `recovery-needs-congestion` reports this. The packets in flight are then neither fresh nor stale,
// so that the one fault does not show again as each of its consequences.
void Tracker::note_new_boundary(const Transition<>& transition) {
  const MaybeTime<Concrete>& before = transition.before.seen.recovery_start;
  const MaybeTime<Concrete>& after = transition.after.seen.recovery_start;
  reading_.starts_recovery = after.is_set && after.value == transition.after.now &&
                             !(before.is_set && before.value == after.value);
  if (reading_.starts_recovery) {
    boundary_ = std::max(boundary_, busy_);
    fresh_from_ = never;
  }
}

void Tracker::note_rtt(const Event& event) {
  min_rtt_ = std::min({min_rtt_, event.min_rtt, event.latest_rtt});
  max_rtt_ = std::max(max_rtt_, event.latest_rtt);
  if (max_rtt_ >= min_rtt_ + hystart_rtt_rise) {
    slow_start_until_ = {};
  }
}

void Tracker::note_use(const Event& event, const Transition<>& transition) {
  const Bytes cwnd = transition.before.seen.cwnd;
  const Bytes flight = recent_flight();
  reading_.is_saturated = transition.before.window_is_full() && last_send_filled_;
  reading_.is_underused = flight * 2 < cwnd && flight + mss_ * 3 < cwnd && !last_send_filled_;
  reading_.is_interrupted = was_interrupted_ || !reading_.is_saturated;
  was_interrupted_ = !reading_.is_saturated;
  if (!reading_.is_saturated) {
    backlogged_from_ = next_number_;
  } else if (cwnd < maximum_) {
    const PacketNumber first = std::max(backlogged_from_, fresh_from_);
    for (const Packet& packet : event.packets) {
      reading_.owed += packet.number >= first ? packet.bytes : Bytes{};
    }
  }
  if (event.packets.back().number >= round_end_) {
    round_end_ = next_number_;
    last_peak_flight_ = peak_flight_;
    peak_flight_ = event.bytes_in_flight;
  }
}

void Tracker::note_undo(const Event& event, const Transition<>& transition) {
  const Observation<>& before = transition.before.seen;
  const Observation<>& after = transition.after.seen;
  const Bytes acked = mss_ * static_cast<std::int64_t>(event.packets.size());
  const bool regains = before.cwnd < reduction_.before && after.cwnd >= reduction_.before;
  const bool jumps = before.cwnd >= threshold_ && after.cwnd - before.cwnd > acked + mss_ &&
                     real_bytes(after.cwnd) > reno_ceiling_;
  reading_.undoes = (after.rolled_back && !before.rolled_back) || (regains && jumps);
  // An undo also restores the older boundary, and a small one cannot be told from growth.
  if (regains || reading_.undoes) {
    stale_below_ = 0;
  }
}

Age Tracker::age_of(PacketNumber number) const {
  if (number < stale_below_) {
    return Age::stale;
  }
  return number >= fresh_from_ ? Age::fresh : Age::unclear;
}

}  // namespace cubicheck
