#include "properties/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cubicheck {
namespace {

// Above RFC 9438 §4.3's alpha for any beta from 0.2.
constexpr double highest_alpha = 2;
// Half of RFC 9406 §4.3's least rise in the RTT that ends slow start.
constexpr Time hystart_rtt_rise = 2_ms;
// From this window on, the original HyStart may end slow start on the spacing of ACKs alone.
constexpr std::int64_t hystart_least_packets = 16;
// The betas that stacks ship. RFC 8511 answers an ECN mark with a milder one than a loss.
constexpr Interval usual_beta{0.5, 0.9};

}  // namespace

void Tracker::start(const Parameters& parameters, const Connection<>& connection, Bytes cwnd) {
  *this = {};
  parameters_ = &parameters;
  connection_ = connection;
  reno_ceiling_ = real_bytes(cwnd);
  fast_round_.window = cwnd;
}

void Tracker::observe(const Event& event, const Transition<>& transition) {
  const Recovery<>& recovery = transition.recovery;
  // What led to a reduction is forgotten only after it, so that a bad reduction shows it.
  if (reading_.reduces && reduction_.is_certain) {
    before_reduction_ = std::exchange(circumstances_, of_frame_);
  }
  circumstances_ &= static_cast<Circumstances>(~circumstance::while_underused);
  reading_ = {.is_settling = parameters_->prr && (was_recovering_ || recovery.may_be_open)};
  was_recovering_ = recovery.may_be_open;

  if (transition.is_send) {
    usage_.on_send(event, transition);
    on_send(transition);
    return;
  }
  if (transition.is_ack) {
    on_ack(event, transition);
  } else {
    usage_.on_congestion(transition);
    const Bytes lost = event.kind == EventKind::loss ? transition.full_bytes : Bytes{};
    lost_ = recovery.has_begun && lost > Bytes{} ? lost : lost_ + lost;
    is_told_of_collapse_ = event.kind == EventKind::persistent_congestion;
  }
  if (!recovery.frame.goes_on && recovery.may_have_begun) {
    on_reduction(transition);
  }
  note_circumstances(transition);
}

bool Tracker::may_leave_slow_start(Bytes cwnd) const {
  const bool is_large = cwnd >= connection_.mss * hystart_least_packets;
  return usage_.max_rtt() >= usage_.min_rtt() + hystart_rtt_rise ||
         (is_large && (connection_.hystart || parameters_->hystart));
}

// A restart after idleness (RFC 5681 §4.1) may slow start back to where it was.
void Tracker::on_send(const Transition<>& transition) {
  const Bytes before = transition.before.seen.cwnd;
  if (transition.after.seen.cwnd < before && !reading_.is_settling) {
    threshold_.high = std::max(threshold_.high, real_bytes(before));
    w_max_ = {0, std::max(w_max_.high, real_bytes(before))};
    slow_start_until_ = 0;
    band_.end();
    round_ = {};
  }
}

void Tracker::on_ack(const Event& event, const Transition<>& transition) {
  const Use& use = reading_.use =
      usage_.on_ack(*parameters_, event, transition, reading_.is_settling);
  const Recovery<>& recovery = transition.recovery;
  const double window = real_bytes(transition.before.seen.cwnd);
  const double mss = real_bytes(connection_.mss);
  band_.advance({*parameters_, use, mss, window, real_seconds(usage_.min_rtt()),
                 real_seconds(usage_.max_rtt())},
                !recovery.may_be_open && (window >= threshold_.high || has_slowed_),
                transition.longest_wait);
  if (recovery.is_open || recovery.may_have_begun) {
    return;
  }
  reno_ceiling_ = std::max(reno_ceiling_, window) + highest_alpha * mss * use.rounds_allowed;
  note_undo(transition);
  note_round(transition);
  if (transition.after.seen.cwnd < transition.before.seen.cwnd && !has_reduced()) {
    band_.end();
  }
}

Interval Tracker::base_of(const Transition<>& transition) const {
  const Frame<>& frame = transition.recovery.frame;
  const Bytes acked =
      parameters_->acks_first && transition.is_ack ? transition.full_bytes : Bytes{};
  Interval base{real_bytes(std::min(frame.window, parameters_->maximum(transition.mss))),
                real_bytes(frame.window + acked)};
  if (const Bytes probed = transition.mss * probed_packets; connection_.initial_window > probed) {
    // The header may have asked for more than the controller's maximum.
    base.low = std::min(base.low, real_bytes(probed));
  }
  if (parameters_->cut_from == CutFrom::flight) {
    // RFC 7661 §4.4 uses a recent flight rather than the present one, so the window stays in.
    base = {std::min(base.low, real_bytes(transition.after.bytes_in_flight)),
            std::max(base.high, real_bytes(frame.flight))};
  }
  if (parameters_->prr && frame.was_recovering && has_reduced()) {
    // The window is on its way to the threshold, and either may be reduced.
    base = {std::min(base.low, threshold_.low), std::max(base.high, threshold_.high)};
  }
  return base;
}

// A stack that keeps its window in whole packets rounds each cut by up to one, and beta in fixed
// point is up to 2% out.
Interval Tracker::reduced(Interval base, bool by_ecn) const {
  const double mss = real_bytes(connection_.mss);
  const double beta = parameters_->beta;
  const bool is_sure = parameters_->fits_family;
  const double least = is_sure ? beta : std::min(beta, usual_beta.low);
  const double most = is_sure && !by_ecn ? beta : std::max(beta, usual_beta.high);
  const double floor = mss * static_cast<double>(parameters_->lowest_packets());
  return {std::max(0.0, 0.98 * least * base.low - mss),
          std::max(1.02 * most * base.high + mss, floor)};
}

void Tracker::on_reduction(const Transition<>& transition) {
  const Recovery<>& recovery = transition.recovery;
  const Frame<>& frame = recovery.frame;
  const Bytes floor = transition.mss * parameters_->highest_floor_packets();
  const bool is_deferred = transition.before.seen.cwnd == frame.window;
  reading_.collapses =
      frame.collapses &&
      (frame.lowest <= floor ||
       (is_deferred && transition.after.seen.cwnd <= floor + transition.full_bytes));
  if (!reading_.collapses && frame.collapses && frame.lowest == frame.window && !parameters_->prr) {
    return;
  }
  reading_.reduces = true;
  // An ACK that lowers the window and leaves the threshold may only return to W_est (RFC 9438
  // §4.3).
  const Observation<>& before = transition.before.seen;
  const bool is_no_cut = transition.is_ack && before.cwnd >= frame.window &&
                         before.ssthresh.is_set &&
                         before.ssthresh.value == transition.after.seen.ssthresh.value;
  const bool falls =
      frame.may_cut && frame.lowest < frame.window && !parameters_->prr && !is_no_cut;
  // A collapse lowers the window whether or not its loss was taken for a new congestion event.
  const bool shows = !reading_.collapses && (recovery.has_begun || falls);
  reduction_ = {.is_certain = frame.must_cut || shows,
                .by_ecn = frame.is_marked,
                .at = transition.after.now,
                .before = frame.window,
                .flight = frame.flight,
                .base = base_of(transition)};
  const Interval earlier = threshold_;
  const double window = real_bytes(transition.after.seen.cwnd);
  const bool is_hidden = parameters_->prr || reading_.collapses;
  threshold_ = is_hidden ? reduced(reduction_.base, frame.is_marked) : Interval{window, window};
  threshold_.high =
      std::max(threshold_.high, real_bytes(transition.mss * parameters_->minimum_packets));
  if (!reduction_.is_certain) {
    threshold_ = {std::min(threshold_.low, earlier.low), std::max(threshold_.high, earlier.high)};
  }
  reno_ceiling_ = reduction_.is_certain ? threshold_.high : reno_ceiling_;
  slow_start_until_ = 0;
  round_ = {};
  has_slowed_ = was_slow_ = false;
  if (reading_.collapses) {
    on_collapse(transition);
  } else {
    begin_epoch(transition);
  }
}

// RFC 9438 §4.7.
void Tracker::begin_epoch(const Transition<>& transition) {
  Interval base = reduction_.base;
  // A cut from the flight does not show whether the frame's ACK first raised the window.
  if (parameters_->cut_from == CutFrom::flight && transition.is_ack) {
    base.high = std::max(base.high, real_bytes(reduction_.before + transition.full_bytes));
  }
  const double lowered = (1 + (parameters_->fits_family ? parameters_->beta : usual_beta.low)) / 2;
  const bool is_ruled_out = parameters_->names_family() && !parameters_->fast_convergence;
  const bool may_converge = base.low < w_max_.high && !is_ruled_out;
  const bool must_converge = base.high + real_bytes(connection_.mss) < w_max_.low;
  // In whole packets the lowered W_max rounds down, which at a small window moves K by a second.
  const double rounding = real_bytes(connection_.mss);
  const Interval w_max{may_converge ? base.low * lowered - rounding : base.low, base.high};
  if (!reduction_.is_certain) {
    w_max_ = {std::min(w_max_.low, w_max.low), std::max(w_max_.high, w_max.high)};
    band_.end();
    return;
  }
  w_max_ = w_max;
  Stage stage{.start = threshold_, .w_max = w_max};
  if (must_converge) {
    stage.converged = base.high * (1 + parameters_->beta) / 2;
  }
  band_.begin(stage, *parameters_, connection_.mss);
}

// RFC 9438 §4.8 reduces the threshold once more, and starts the next curve on its plateau. RFC 9002
// §7.6.2 asks for neither, so the curve of the loss may also go on.
void Tracker::on_collapse(const Transition<>& transition) {
  threshold_.low = reduced(threshold_, false).low;
  w_max_ = {0, std::max(w_max_.high, reduction_.base.high)};
  // A controller that is not told may only have been cut to its floor.
  slow_start_until_ = is_told_of_collapse_ ? threshold_.low : 0;
  if (!reduction_.is_certain || !has_reduced()) {
    band_.end();
    return;
  }
  // Slow start may pass the threshold by the packet that reaches it.
  const double highest = std::max(threshold_.high + real_bytes(transition.mss),
                                  real_bytes(transition.after.seen.cwnd));
  band_.begin({.start = {threshold_.low, highest}, .w_max = w_max_}, *parameters_, connection_.mss);
}

void Tracker::note_undo(const Transition<>& transition) {
  const Bytes before = transition.before.seen.cwnd;
  const Bytes after = transition.after.seen.cwnd;
  const Bytes mss = transition.mss;
  if (before >= reduction_.before || after < reduction_.before || reading_.is_settling) {
    return;
  }
  const bool jumps = real_bytes(before) >= threshold_.high &&
                     after - before > transition.full_bytes + mss &&
                     real_bytes(after) > reno_ceiling_;
  // A heuristic undoes at its first chance, or once several lost packets have become a small share
  // of the growing window. A small undo cannot then be told from growth.
  const bool is_blind =
      parameters_->undoes_blindly &&
      (real_bytes(before) <= threshold_.high || (lost_ > mss && lost_ * 4 <= reduction_.before));
  const bool leaves_band = band_.is_known() && real_bytes(after - mss * 2) >
                                                   band_.ceiling(Reach::clock_stops, Margin::near);
  // Growth that is merely too fast seldom lands on the old window to the byte, unless it has been
  // coming in whole packets.
  const double grown = real_bytes(after) - threshold_.high;
  const bool may_be_chance =
      real_bytes(before - mss) > threshold_.high && std::fmod(grown, real_bytes(mss)) == 0;
  reading_.undoes =
      (jumps && (parameters_->undo || (after == reduction_.before && !may_be_chance))) ||
      (is_blind && (jumps || leaves_band));
  reading_.may_undo = reading_.undoes || is_blind;
  if (reading_.may_undo) {
    threshold_ = {0, std::max(threshold_.high, real_bytes(reduction_.before))};
    w_max_ = {0, unbounded};
    band_.end();
  }
}

// Slow start adds what an ACK covers, up to eight packets (RFC 9406 §4.3), and its conservative
// phase a quarter of that. Congestion avoidance begins with less than an eighth.
void Tracker::note_round(const Transition<>& transition) {
  const Use& use = reading_.use;
  if (!use.is_all_owed || has_slowed_) {
    round_ = {};
    return;
  }
  if (round_.owed == Bytes{}) {
    round_ = {transition.after.now, transition.before.seen.cwnd};
  }
  round_.owed += use.owed;
  round_.due += std::min(use.owed, transition.mss * 8);
  if (round_.owed < round_.window) {
    return;
  }
  const Round round = std::exchange(round_, {});
  const Bytes window = transition.after.seen.cwnd;
  const Bytes growth = window - round.window;
  // Congestion avoidance adds half a window at most, and may round that up.
  if (growth > round.owed / 2 + transition.mss * 2) {
    fast_round_ = round;
  }
  // One slow round may be a hiccup, and a window of whole packets grows only in some rounds.
  has_slowed_ = was_slow_ && growth > Bytes{} && growth * 8 <= round.due;
  was_slow_ = growth * 8 < round.due;
  if (has_slowed_ && !has_reduced() && parameters_->hystart) {
    // RFC 9438 §4.10: the curve starts on its plateau, at the window where slow start ended.
    const double least = real_bytes(std::min(fast_round_.window, window));
    band_.begin({.start = {least, real_bytes(window)},
                 .w_max = {least, least},
                 .age = real_seconds(transition.after.now - fast_round_.start)},
                *parameters_, transition.mss);
  }
}

void Tracker::note_circumstances(const Transition<>& transition) {
  using namespace circumstance;
  const auto note = [&](bool holds, Circumstances bits) { circumstances_ |= holds ? bits : 0; };
  const bool has_risen = usage_.max_rtt() >= usage_.min_rtt() + hystart_rtt_rise;
  note(reading_.may_undo, after_undo | before_reduction_);
  note(parameters_->hystart && !has_reduced() && (has_risen || has_slowed_),
       after_lossless_slow_start);
  of_frame_ = (transition.recovery.frame.collapses ? after_collapse : 0) |
              (transition.by_timer ? after_timer_loss : 0);
  circumstances_ |= of_frame_;
  note(reading_.use.follows_pause, after_pause);
  note(reading_.use.is_underused, after_underuse | while_underused);
}

}  // namespace cubicheck
