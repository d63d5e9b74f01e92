#include "adapters/briefing.hpp"

namespace cubicheck::adapters {

void Briefing::start(const Connection<>& connection, Features features) {
  *this = {};
  features_ = features;
  mss = connection.mss;
  forget_rtt();
}

bool Briefing::prepare(const Event& event, const Observation<>& seen) {
  if (!is_within_frame_) {
    lost.clear();
    is_marked = is_persistent = false;
    note_limits(event, seen);
  }
  flight_ = event.bytes_in_flight;
  was_blocked_ = event.blocked;
  mss = event.kind == EventKind::mss ? event.more.mss : mss;
  note_rtt(event);

  const bool takes_frames = (features_ & feature::frames) != 0;
  is_within_frame_ = event.precedes_its_ack();
  is_frame = takes_frames && event.kind == EventKind::ack;
  if (!takes_frames || !is_within_frame_) {
    return true;
  }
  is_marked |= event.kind == EventKind::ecn;
  is_persistent |= event.kind == EventKind::persistent_congestion;
  if (event.kind == EventKind::loss) {
    const auto added = lost.insert(lost.end(), event.packets.begin(), event.packets.end());
    std::inplace_merge(lost.begin(), added, lost.end(),
                       [](const Packet& a, const Packet& b) { return a.number < b.number; });
  }
  return false;
}

// A sender that has data fills its window, so room for a whole packet means that it has none.
void Briefing::note_limits(const Event& event, const Observation<>& seen) {
  using enum Particulars::Supply;
  prior_in_flight = flight_;
  is_cwnd_limited = was_blocked_ || room_in(seen, flight_) < mss;
  is_app_limited = event.more.supply == unknown ? !is_cwnd_limited && !brings_packet(event.kind)
                                                : event.more.supply == ran_out;
}

void Briefing::note_rtt(const Event& event) {
  if (event.kind == EventKind::path) {
    forget_rtt();
  }
  if (event.kind != EventKind::ack) {
    return;
  }
  if (rtt_) {
    rtt_->sample(event.latest_rtt, event.more.ack_delay);
  } else {
    rtt_.emplace(event.latest_rtt, max_time);
  }
  const bool is_recorded = event.more.smoothed_rtt > Time{};
  smoothed_rtt = is_recorded ? event.more.smoothed_rtt : rtt_->smoothed();
  rtt_variation = is_recorded ? event.more.rtt_variation : rtt_->variation();
}

// RFC 9002 §5.3 and §6.2.2.
void Briefing::forget_rtt() {
  rtt_.reset();
  smoothed_rtt = 333_ms;
  rtt_variation = smoothed_rtt / 2;
}

}  // namespace cubicheck::adapters
