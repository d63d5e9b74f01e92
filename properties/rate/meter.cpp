#include "properties/rate/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cubicheck::rate {
namespace {

// BBRv3 cruises at 0.85 of what it can carry, and a round's own rate is out by a tenth or so.
constexpr double full_share = 0.75;
// Under ProbeRTT's half.
constexpr double collapsed_share = 0.4;
// Above a probe's 1.25 on an estimate that is a third too high, and under Startup's 2 or more.
constexpr double overshooting_share = 1.75;
// What one probe gains, less the pacing margin.
constexpr double least_progress = 1.2;
// Longer than Drain, whose low gain could hide a high estimate.
constexpr std::int64_t rounds_to_show_restraint = 4;
// Startup goes on for three rounds after the link is full, and what it queued takes longer to go.
constexpr std::int64_t rounds_to_settle = 24;
// Several of version 1's cycles of eight.
constexpr std::int64_t least_steady_rounds = 48;
// Then the count starts again, or a good beginning would hide a late decline.
constexpr std::int64_t most_steady_rounds = 400;
// Draft 06 has ProbeRTT this often, and some stacks twice as often again for their first.
constexpr Time shortest_probe_rtt_interval = 5_s;
// Two waits for a probe, in a design that times them by the clock alone (§5.3.3.8.3).
constexpr Time two_probe_waits = 7_s;
// No version's Startup, Drain or refill takes a quarter as many rounds.
constexpr double rounds_of_brief_phase = 40;
// From here on, a probe's six rounds and its wait of 3 s may not fit between two ProbeRTTs.
constexpr Time long_round = 350_ms;
// In pipes. ProbeBW_DOWN aims at none, and a window of two BDPs alone leaves nearly one.
constexpr double standing_pipes = 0.5;

Setback setback_of(const PathStage& before, const PathStage& now) {
  if (now.rtt > before.rtt) {
    return Setback::longer_rtt;
  }
  if (now.looks_congested()) {
    return Setback::loss;
  }
  if (now.rate != before.rate || now.rtt != before.rtt) {
    return Setback::new_rate;
  }
  return now.is_calm() ? Setback::none : Setback::pause;
}

// An error that holds whatever the profile says rests on the looser of its bound and the default.
double generous(const Parameters& design, std::int64_t Parameters::*bound) {
  return static_cast<double>(std::max(design.*bound, Parameters{}.*bound));
}

}  // namespace

void Debt::add(Time now, const Rounds& round, double weight, double rounds_allowed, Time grace) {
  rounds_ += round;
  counted_ += weight;
  rounds_allowed_ = rounds_allowed;
  due_since_ = counted_ > rounds_allowed ? due_since_.value_or(now) : std::optional<Time>{};
  is_late_ = due_since_ && now - *due_since_ >= grace;
}

void Meter::start(const Parameters& design, const Bottleneck& bottleneck,
                  const Connection<>& connection, const Observation<>& seen) {
  *this = {};
  design_ = &design;
  start_ = connection.start;
  clock_ = StageClock{bottleneck.stages};
  widest_ = path_ = {clock_.stage(), connection.mss, connection.initial_window, bottleneck.queue,
                     bottleneck.ack_hold + bottleneck.jitter};
  lone_ack_wait_ = bottleneck.ack_every > 1 ? default_max_ack_delay + bottleneck.jitter : Time{};
  phase_ = phase_in(seen);
  enter_stage();
}

void Meter::enter_stage() {
  const PathStage before = std::exchange(path_.stage, clock_.stage());
  const PathStage& stage = path_.stage;
  if (is_settled_ && !begins_stage_) {
    setback_ = Setback::none;
    has_lost_since_setback_ = false;
  }
  setback_ = std::max(setback_, setback_of(before, stage));
  rtt_rose_at_ = stage.rtt > before.rtt ? clock_.began() : rtt_rose_at_;
  has_slowed_ |= stage.rate < before.rate;
  circumstances_ |= stage.pause > Time{} ? circumstance::after_pause : 0;
  has_shrunk_ |= has_slowed_ || stage.rtt < before.rtt;
  has_been_even_ &= path_.is_even() && !has_shrunk_ && !stage.bunches_acks();
  has_had_long_waits_ |= has_slowed_ || stage.bunches_acks() || !path_.is_brisk();
  least_rtt_ = std::min(least_rtt_, stage.rtt);
  widest_.stage.rate = std::max(widest_.stage.rate, stage.rate);
  widest_.stage.rtt = std::max(widest_.stage.rtt, stage.rtt);
  // Under a trickle every sample of the RTT may include the receiver's wait for a second packet.
  if (stage.pause > Time{}) {
    widest_.ack_wait = std::max(widest_.ack_wait, lone_ack_wait_);
  }

  survey_path();
  counter_.restart(start_ + now_);
  recent_ = {};
  steady_ = {};
  rounds_in_stage_ = rounds_since_full_ = rounds_near_link_ = 0;
  lowest_share_ = 1;
  collapsed_to_ = 0;
  shortfall_ = collapse_ = overshoot_ = standing_queue_ = same_phase_ = {};
}

void Meter::survey_path() {
  is_calm_ = path_.stage.is_calm() && path_.is_brisk();
  can_measure_ = is_calm_ && path_.queue >= path_.mss * pipe_packets &&
                 static_cast<double>(path_.ack_wait.value) <=
                     design_->ack_hold_rtts * static_cast<double>(path_.stage.rtt.value);
}

// The controller must forget the old path (RFC 9000 §9.4), so nothing that happened there excuses
// it.
void Meter::begin_path() {
  widest_ = path_;
  least_rtt_ = max_time;
  setback_ = Setback::birth;
  has_lost_since_setback_ = is_settled_ = has_slowed_ = has_shrunk_ = has_had_long_waits_ = false;
  has_been_even_ = true;
  circumstances_ = 0;
  largest_bunch_ = {};
  rtt_rose_at_.reset();
  enter_stage();
}

void Meter::note_event(const Event& event) {
  switch (event.kind) {
    case EventKind::path:
      return begin_path();
    case EventKind::mss:
      // To a stack that counts in packets, the link has a new rate.
      path_.mss = event.more.mss;
      widest_.mss = std::max(widest_.mss, path_.mss);
      setback_ = std::max(setback_, Setback::new_rate);
      has_been_even_ = false;
      return survey_path();
    case EventKind::retransmission_timeout:
      setback_ = std::max(setback_, Setback::loss);
      [[fallthrough]];
    case EventKind::loss:
    case EventKind::ecn:
    case EventKind::persistent_congestion:
      has_lost_since_setback_ = true;
      break;
    // None of these says that the path has changed, so all that was owed still is.
    case EventKind::send:
    case EventKind::ack:
    case EventKind::late_ack:
    case EventKind::probe_timeout:
    case EventKind::discard:
    case EventKind::old_path_ack:
    case EventKind::old_path_loss:
    case EventKind::uncounted_send:
    case EventKind::uncounted_ack:
    case EventKind::uncounted_loss:
    case EventKind::mtu_probe:
    case EventKind::mtu_probe_loss:
      break;
  }
}

void Meter::observe(const Event& event, const Observation<>& seen) {
  now_ = event.now - start_;
  is_settled_ &= !begins_stage_;
  begins_stage_ = false;
  while (clock_.advance(now_)) {
    enter_stage();
    begins_stage_ = true;
  }
  // ProbeRTT counts as a lack of data, so a flight that empties in it looks like a pause.
  if (event.bytes_in_flight == Bytes{} && grace() > Time{}) {
    circumstances_ |= circumstance::after_pause;
  }
  note_event(event);
  if (std::exchange(phase_, phase_in(seen)) != phase_in(seen)) {
    same_phase_.pay();
    probed_to_ = {};
  }
  window_ = seen.cwnd;
  largest_bunch_ = std::max(largest_bunch_, path_.stage.bunches_acks() ? window_ : Bytes{});
  ends_round_ = counter_.observe(event, seen);
  if (ends_round_) {
    end_round();
  }
}

void Meter::end_round() {
  recent_ = {counter_.latest(), recent_[0], recent_[1]};
  // The first is spent on what was sent before the stage.
  if (++rounds_in_stage_ <= 1 || !is_calm_) {
    return;
  }
  circumstances_ |= recent_[0].time > long_round ? circumstance::after_long_round : 0;
  count_throughput();
  count_overshoot();
  count_queue();
  count_phase();
  const bool is_past_setback = rounds_since_full_ >= rounds_to_settle && !may_hold_old_rtt();
  is_settled_ = is_past_setback && shortfall_.is_paid() && overshoot_.is_paid();
  if (steady_.count > 0 || is_settled_) {
    steady_ = steady_.count < most_steady_rounds ? steady_ : Rounds{};
    steady_ += recent_[0];
  }
}

// Its least RTT is too short until that expires, and a filter of two windows takes twice as long.
bool Meter::may_hold_old_rtt() const {
  const Time lifetime =
      std::max(min_rtt_lifetime, design_->probe_rtt_interval(widest_.pipe_time()));
  return rtt_rose_at_ && now_ - *rtt_rose_at_ < lifetime * 2;
}

// On a short path ProbeRTT takes many rounds in a row.
Time Meter::grace() const {
  return now_ * 2 < shortest_probe_rtt_interval ? Time{} : probe_rtt_duration * 3 / 2;
}

// On a long one it takes a good share of all rounds. It also cuts short the wait for a probe, and
// the probe, which each need as many again.
double Meter::weight_of_round() const {
  const auto cycle = static_cast<double>(shortest_probe_rtt_interval.value);
  const double share = cycle / (cycle + static_cast<double>(path_.probe_rtt_cost().value));
  return share * share * share;
}

void Meter::count_throughput() {
  Rounds three;
  for (const Rounds& round : recent_) {
    three += round;
  }
  const double share = three.delivery_rate() / path_.link();
  const bool is_full = share >= full_share && rounds_in_stage_ > std::ssize(recent_);
  rounds_since_full_ += is_full || has_filled() ? 1 : 0;
  lowest_share_ = is_full ? 1 : std::min(lowest_share_, share);
  if (!can_measure_) {
    return;
  }
  // A rate that goes on falling earns no more time than one that has fallen a thousandfold.
  const double doublings = -std::log2(std::max(lowest_share_, 1e-3));
  const double weight = may_hold_old_rtt() ? 0 : weight_of_round();

  // Only loss, a change of path or held ACKs can have left it with a low estimate that it believes.
  const bool knows_better = setback_ <= Setback::birth && !has_lost_since_setback_ &&
                            !has_filled() && !path_.holds_acks();
  const double allowed = knows_better
                             ? static_cast<double>(design_->startup_rounds) + path_.doublings()
                             : static_cast<double>(design_->probe_rounds) +
                                   static_cast<double>(design_->doubling_rounds) * doublings;
  is_full || !path_.is_roomy() ? shortfall_.pay()
                               : shortfall_.add(now_, recent_[0], weight, allowed, grace());

  const double at_most = generous(*design_, &Parameters::probe_rounds) +
                         generous(*design_, &Parameters::doubling_rounds) * doublings;
  // A slow recovery is a matter for the profile's bounds.
  if (share >= collapsed_share || share >= collapsed_to_ * least_progress) {
    collapse_.pay();
    collapsed_to_ = share < collapsed_share ? share : 0;
  }
  if (share < collapsed_share) {
    collapse_.add(now_, recent_[0], weight, at_most, two_probe_waits);
  }
}

void Meter::count_overshoot() {
  const Rounds& round = recent_[0];
  const bool is_near = round.least_pacing > round.most_pacing ||
                       static_cast<double>(round.least_pacing) <= overshooting_share * path_.link();
  rounds_near_link_ = is_near ? rounds_near_link_ + 1 : 0;
  if (rounds_near_link_ >= rounds_to_show_restraint || !can_measure_) {
    overshoot_.pay();
  } else if (has_slowed_) {
    // The old rate stays in version 3's filter for two cycles, and ProbeRTT can stretch each.
    overshoot_.add(now_, round, weight_of_round(), 4 * static_cast<double>(design_->probe_rounds),
                   two_probe_waits * 3 / 2);
  } else {
    overshoot_.add(now_, round, weight_of_round(), path_.doublings() + rounds_of_brief_phase,
                   grace());
  }
}

// Version 3 probes again after as many rounds as the BDP has packets, or after 2 s, and
// ProbeBW_DOWN takes a dozen rounds. Version 1's cycle paces only 1% below its estimate, so its
// queue creeps up if jitter adds that much to a sample.
bool Meter::can_drain() const {
  return can_measure_ && has_been_even_ && recent_[0].most_pacing > 0 &&
         path_.bdp_packets() >= 32 && path_.stage.rtt * 32 <= 2_s &&
         path_.ack_wait * 100 < path_.stage.rtt;
}

void Meter::count_queue() {
  const Rounds& round = recent_[0];
  if (!can_drain() || (path_.queued_pipes(round) < standing_pipes && phase_ != Phase::probe_rtt)) {
    standing_queue_.pay();
  } else {
    standing_queue_.add(now_, round, 1, static_cast<double>(design_->probe_rounds), grace());
  }
}

void Meter::count_phase() {
  const auto owe = [&](double rounds, Time grace) {
    // A target for the flight that rests on too short an RTT may be out of reach.
    const bool counts = phase_ == Phase::probe_rtt || !may_hold_old_rtt();
    same_phase_.add(now_, recent_[0], counts ? 1 : 0, rounds, grace);
  };
  const double wait = generous(*design_, &Parameters::probe_rounds);
  switch (phase_) {
    case Phase::startup:
      return owe(path_.doublings() + rounds_of_brief_phase, {});
    case Phase::drain:
      // A queue that is sized for a faster link may last until ProbeRTT.
      return owe(rounds_of_brief_phase, has_shrunk_ ? min_rtt_lifetime * 2 : Time{});
    case Phase::refill:
      return owe(rounds_of_brief_phase, {});
    case Phase::up:
      // A window that is still being raised brings the end nearer.
      if (window_ >= probed_to_ + path_.mss) {
        probed_to_ = window_;
        same_phase_.pay();
      }
      // It lasts while the rate rises by a quarter in three rounds. Version 1 waits for a quarter
      // more in flight, which neither a short queue nor a BDP of a few whole packets allows.
      return path_.bdp_packets() >= pipe_packets && recent_[0].lost == Bytes{} ? owe(wait, {})
                                                                               : same_phase_.pay();
    case Phase::down:
    case Phase::cruise:
      return owe(wait, two_probe_waits);
    case Phase::probe_rtt:
      return owe(8, probe_rtt_duration * 2);
    case Phase::unnamed:
    case Phase::probe_bw:
      break;
  }
}

const Rounds* Meter::steady() const {
  return ends_round_ && steady_.count >= least_steady_rounds ? &steady_ : nullptr;
}

// It may take loss for a policer, and keep to a lower rate until its next probe. So long, too, it
// may not know that the link has become a little faster.
double Meter::steady_share() const {
  const bool may_hold_back = (has_lost_since_setback_ || setback_ == Setback::new_rate) &&
                             rounds_since_full_ < design_->probe_rounds + least_steady_rounds;
  return std::min(design_->least_utilization, may_hold_back ? full_share : 1);
}

Time Meter::without_probe_rtt(Time time) const {
  const std::int64_t times = now_ * 2 < shortest_probe_rtt_interval
                                 ? 0
                                 : 1 + time.value / shortest_probe_rtt_interval.value;
  return time - path_.probe_rtt_cost() * times;
}

bool Meter::is_waiting() const {
  if (!is_calm_) {
    return false;
  }
  // The first of a stage's rounds show nothing yet.
  const bool is_owed = rounds_in_stage_ < rounds_to_settle || shortfall_.is_pending() ||
                       collapse_.is_pending() || overshoot_.is_pending() ||
                       standing_queue_.is_pending() ||
                       (same_phase_.is_pending() && phase_ != Phase::cruise);
  const bool may_settle = has_filled() && shortfall_.is_paid() && overshoot_.is_paid();
  return is_owed || (may_settle && steady_.count < least_steady_rounds);
}

}  // namespace cubicheck::rate
