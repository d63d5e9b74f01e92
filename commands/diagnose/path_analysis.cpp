#include "commands/diagnose/path_analysis.hpp"

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "commands/diagnose/conclusion.hpp"

namespace cubicheck::diagnose {
namespace {

constexpr std::size_t max_plot_points = 20'000;

// Keeps the latest point of each slot of `spacing`.
void add_point(std::vector<WindowPoint>& plot, WindowPoint point, Time spacing) {
  if (spacing > Time{} && !plot.empty() &&
      point.at.value / spacing.value == plot.back().at.value / spacing.value) {
    point.follows_loss |= plot.back().follows_loss;
    plot.pop_back();
  }
  plot.push_back(point);
}

template <class T>
void carry_forward(std::optional<T>& latest, const std::optional<T>& logged) {
  latest = logged ? logged : latest;
}

}  // namespace

PathAnalysis::PathAnalysis(qlog::PathId id, const DiagnoseOptions& options)
    : keeps_plot_(options.keeps_plots),
      diagnosis_{.path = id},
      judge_(options.parameters),
      rule_replay_(sizes_, options.keeps_trace) {}

void PathAnalysis::observe(Time now, const qlog::Record& record) {
  using enum qlog::Record::Kind;
  if (!record.congestion_state.empty()) {
    on_state(now, record.congestion_state);
  }
  if (record.kind == sent) {
    on_send(now, record);
  } else if (record.kind == received) {
    bytes_received_ += record.size;
    on_sign_of_delivery(now, {});
  } else if (record.kind == lost) {
    on_loss(now, record);
  } else if (record.kind == metrics) {
    on_metrics(now, record.metrics);
  } else if (record.max_datagram_size) {
    sizes_.on_parameter(*record.max_datagram_size);
  }
  if (keeps_plot_ && logged_.cwnd &&
      (record.kind == metrics || has_unplotted_loss_ || !record.congestion_state.empty())) {
    plot(now);
  }
}

void PathAnalysis::acknowledge(Time now, const qlog::Record& record) {
  rebuilder_.on_ack(now, record, diagnosis_.path);
  if (record.space == qlog::Space::application && record.ecn_ce > ecn_ce_) {
    ecn_ce_ = record.ecn_ce;
    on_congestion(now);
  }
}

void PathAnalysis::on_send(Time now, const qlog::Record& packet) {
  ++diagnosis_.packets_sent;
  if (!packet.is_in_flight || !packet.number || packet.size == Bytes{}) {
    return;
  }
  bytes_sent_ += packet.size;
  sent_since_logged_flight_ += packet.size;
  sent_in_round_ += packet.size;
  rebuilder_.catch_up(now);
  const Bytes in_flight = rebuilder_.bytes_in_flight() + packet.size;
  const Bytes room = logged_.cwnd.value_or(Bytes{infinity}) - in_flight;
  sizes_.on_send(packet, room);
  if (rebuilder_.has_acks()) {
    rounds_.on_use(use_of(in_flight));
  }
  rebuilder_.on_send(now, packet, room > Bytes{} && sizes_.is_too_small(room));
}

void PathAnalysis::on_loss(Time now, const qlog::Record& record) {
  diagnosis_.packets_lost = std::min(diagnosis_.packets_lost + record.packets, max_time.value);
  if (record.number) {
    rebuilder_.on_loss(now, record);
  }
  on_congestion(now);
}

void PathAnalysis::on_metrics(Time now, const qlog::Metrics& metrics) {
  qlog::Metrics given = metrics;
  // Some stacks log zeros before their controller exists.
  if (!logged_.cwnd && given.cwnd && *given.cwnd == Bytes{}) {
    given.cwnd.reset();
  }
  rebuilder_.on_metrics(now, given);
  if (given.total_lost > logged_.total_lost.value_or(0)) {
    logged_.total_lost = given.total_lost;
    on_congestion(now);
  }
  carry_forward(logged_.smoothed_rtt, given.smoothed_rtt);
  carry_forward(logged_.ssthresh, given.ssthresh);
  if (given.latest_rtt && given.latest_rtt != logged_.latest_rtt) {
    logged_.latest_rtt = given.latest_rtt;
    on_sign_of_delivery(now, {});
  }
  if (given.bytes_in_flight) {
    const Bytes before = logged_.bytes_in_flight.value_or(Bytes{}) + sent_since_logged_flight_;
    logged_.bytes_in_flight = given.bytes_in_flight;
    sent_since_logged_flight_ = {};
    if (*given.bytes_in_flight < before) {
      on_sign_of_delivery(now, before - *given.bytes_in_flight);
    }
  }
  if (given.cwnd && given.cwnd != logged_.cwnd) {
    on_window(now, *given.cwnd);
  }
  if (given.bytes_in_flight && !rebuilder_.has_acks()) {
    rounds_.on_use(use_of(*given.bytes_in_flight));
    peak_in_round_ = std::max(peak_in_round_, *given.bytes_in_flight);
  }
}

void PathAnalysis::on_window(Time now, Bytes cwnd) {
  if (!logged_.cwnd) {
    sizes_.on_first_window(cwnd);
    rule_replay_.on_first_window(cwnd);
  } else if (cwnd < *logged_.cwnd) {
    on_congestion(now);
  }
  logged_.cwnd = cwnd;
  diagnosis_.min_cwnd = std::min(diagnosis_.min_cwnd.value_or(cwnd), cwnd);
  diagnosis_.max_cwnd = std::max(diagnosis_.max_cwnd.value_or(cwnd), cwnd);
  rounds_.on_window(cwnd, cwnd <= sizes_.mss() * stall_packets);
  // RFC 9438 §4.6 lets ECN marks take the window down to one packet.
  judge_.on_window(now, cwnd,
                   ecn_ce_ > 0 ? std::max(sizes_.least_mss() / 2, 1_bytes) : sizes_.least_mss());
}

void PathAnalysis::on_state(Time now, std::string_view state) {
  if (state != state_) {
    state_ = state;
    rounds_.on_state_change(now, same_word(state, "probe_rtt") || same_word(state, "probertt") ||
                                     same_word(state, "bbr_probe_rtt"));
  }
}

void PathAnalysis::on_congestion(Time now) {
  rounds_.on_congestion(now);
  round_marker_.reset();
  sent_in_round_ = peak_in_round_ = {};
  has_unplotted_loss_ = true;
}

// Without ACK ranges, rounds go by the clock, with slack so that jitter does not halve their
// number. In case the logged RTT is in the wrong unit, a round must also have sent most of a
// flight.
void PathAnalysis::on_sign_of_delivery(Time now, Bytes bytes) {
  if (!rebuilder_.has_acks() && rtt() > Time{}) {
    last_delivery_ = now;
    const bool has_sent_flight = bytes_sent_ == Bytes{} || sent_in_round_ * 4 >= peak_in_round_ * 3;
    const bool ends_round = has_sent_flight && now - rounds_.start() >= rtt() * 7 / 8;
    rounds_.on_delivery(now, bytes, rtt(), ends_round);
    if (ends_round) {
      sent_in_round_ = peak_in_round_ = {};
    }
  }
}

void PathAnalysis::on_event(const Event& event, Bytes cwnd) {
  if (event.kind == EventKind::send) {
    round_marker_ = round_marker_.value_or(event.packets[0].number);
  } else if (event.kind == EventKind::ack) {
    const bool ends_round = round_marker_ && event.packets.back().number >= *round_marker_;
    last_delivery_ = event.now;
    // The ACK that revealed a loss belongs to the round that the loss ended.
    if (ends_round || event.now > rounds_.start()) {
      rounds_.on_delivery(event.now, event.bytes(), rtt(), ends_round);
    }
    round_marker_ = ends_round ? std::nullopt : round_marker_;
  } else if (!rounds_.last_congestion() || *rounds_.last_congestion() < event.now) {
    on_congestion(event.now);
  }
  if (logged_.cwnd) {
    judge_.on_event(event, cwnd > Bytes{} ? cwnd : *logged_.cwnd, sizes_.mss());
  }
  rule_replay_.on_event(event, cwnd);
}

Rounds::Use PathAnalysis::use_of(Bytes in_flight) const {
  const Bytes cwnd = logged_.cwnd.value_or(Bytes{infinity});
  if (in_flight >= cwnd) {
    return Rounds::Use::all;
  }
  if (sizes_.is_too_small(cwnd - in_flight)) {
    return Rounds::Use::nearly_all;
  }
  return in_flight * 2 >= cwnd ? Rounds::Use::most : Rounds::Use::little;
}

// The measured one comes first: some stacks log theirs in seconds or microseconds.
Time PathAnalysis::rtt() const {
  if (rebuilder_.smoothed_rtt() > Time{}) {
    return rebuilder_.smoothed_rtt();
  }
  return logged_.smoothed_rtt.value_or(logged_.latest_rtt.value_or(Time{}));
}

void PathAnalysis::plot(Time now) {
  // An unset threshold is logged as a huge one.
  const bool has_threshold = logged_.ssthresh && *logged_.ssthresh <= *diagnosis_.max_cwnd;
  add_point(diagnosis_.plot,
            {now, *logged_.cwnd, has_threshold ? logged_.ssthresh : std::nullopt,
             logged_.bytes_in_flight, has_unplotted_loss_, same_word(state_, "recovery")},
            plot_spacing_);
  has_unplotted_loss_ = false;
  if (diagnosis_.plot.size() >= max_plot_points) {
    plot_spacing_ = now / static_cast<std::int64_t>(max_plot_points / 2) + 1_us;
    for (const WindowPoint& point : std::exchange(diagnosis_.plot, {})) {
      add_point(diagnosis_.plot, point, plot_spacing_);
    }
  }
}

Diagnosis PathAnalysis::finish(Time now) {
  rebuilder_.catch_up(now);
  rounds_.finish();
  if (keeps_plot_ && logged_.cwnd) {
    plot(now);
  }
  diagnosis_.packets_lost = std::max(diagnosis_.packets_lost, logged_.total_lost.value_or(0));
  diagnosis_.losses_inferred = rebuilder_.losses_inferred();
  diagnosis_.findings = judge_.findings();
  if (rebuilder_.has_acks()) {
    rule_replay_.finish(diagnosis_);
  }
  const Bytes in_flight = logged_.bytes_in_flight.value_or(rebuilder_.bytes_in_flight());
  conclude({.cwnd = logged_.cwnd,
            .rtt = rtt(),
            .shows_flight = rebuilder_.has_acks() || logged_.bytes_in_flight,
            .bytes_sent = bytes_sent_,
            .bytes_received = bytes_received_,
            .unanswered_for = in_flight > Bytes{} ? now - last_delivery_ : Time{}},
           rounds_, diagnosis_);
  return std::move(diagnosis_);
}

}  // namespace cubicheck::diagnose
