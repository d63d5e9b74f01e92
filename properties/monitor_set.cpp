#include "properties/monitor_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "properties/rate/meter.hpp"

namespace cubicheck {
namespace {

Occasions occasion_of(const Transition<>& transition) {
  if (!transition.is_send) {
    return transition.is_ack    ? occasion::ack
           : transition.is_loss ? occasion::congestion
                                : occasion::other;
  }
  const Observation<>& before = transition.before.seen;
  const Observation<>& after = transition.after.seen;
  const bool is_plain = !transition.before.is_idle() && after.cwnd == before.cwnd &&
                        after.recovery_start.value == before.recovery_start.value &&
                        after.origin.value == before.origin.value;
  return is_plain ? occasion::plain_send : occasion::notable_send;
}

bool bears_on_recovery(const Recovery<>& after_ack) {
  return after_ack.frame.has_congestion || after_ack.frame.was_recovering || after_ack.is_open;
}

constexpr std::size_t bit_of(Occasions one) {
  return static_cast<std::size_t>(std::countr_zero(one));
}

// Why a connection's windows cannot be judged. Empty if they can.
std::string_view unsupported(const Parameters& design, const Connection<>& connection,
                             const Observation<>& first) {
  if (design.is_unknown) {
    return "the probes ran out of time before they had the design";
  }
  if (connection.initial_window <
      connection.mss * std::min<std::int64_t>(design.minimum_packets, 10)) {
    return "the header asks for a small initial window that is under the minimum";
  }
  if (connection.mss <= 1'500_bytes) {
    return {};
  }
  // Many stacks cap the packet size at Ethernet's, whatever the header says.
  if (first.cwnd < std::min(connection.minimum_window(), connection.initial_window)) {
    return "the controller does not take packets of over 1,500 bytes";
  }
  if (design.maximum(connection.mss) < connection.mss * (design.highest_floor_packets() + 2)) {
    return "the maximum window holds too few packets of this size";
  }
  return {};
}

}  // namespace

MonitorSet::MonitorSet(Criteria criteria, Calm calm)
    : criteria_(std::move(criteria)), findings_(criteria_.properties.size()) {
  for (const Property& property : criteria_.properties) {
    if (property.make_monitor != nullptr) {
      watch_for(property).served.push_back(left_out_.size());
    }
    if (const Property* near = find_property(property.far_form_of);
        near != nullptr && calm == Calm::possible) {
      watch_for(*near).far_forms.push_back(left_out_.size());
    }
    left_out_.push_back(!unfit_for(property, criteria_.parameters).empty());
  }
  for (const Property& property : catalogue()) {
    if (property.sets_calm && !property.is_about_rates && calm == Calm::possible &&
        !criteria_.parameters.is_rate_based()) {
      watch_for(property).may_set_calm = true;
    }
  }
}

MonitorSet::Watch& MonitorSet::watch_for(const Property& property) {
  const auto same = std::find_if(watches_.begin(), watches_.end(), [&](const Watch& watch) {
    return watch.property->make_monitor == property.make_monitor &&
           watch.property->occasions == property.occasions;
  });
  return same != watches_.end() ? *same
                                : watches_.emplace_back(Watch{&property, property.make_monitor()});
}

void MonitorSet::cross(const Bottleneck& bottleneck) {
  const bool is_metered = bottleneck.exists() && criteria_.parameters.is_rate_based();
  bottleneck_ = bottleneck;
  meter_ = is_metered ? std::make_shared<rate::Meter>() : nullptr;
}

void MonitorSet::start(const Connection<>& connection, const Observation<>& seen,
                       Features features) {
  if (meter_) {
    meter_->start(criteria_.parameters, bottleneck_, connection, seen);
  }
  transition_ = {
      .mss = connection.mss,
      .after = {.now = connection.start, .oldest_sent_at = connection.start, .seen = seen}};
  connection_ = connection;
  was_quiet_ = false;
  tracker_.start(criteria_.parameters, connection, seen.cwnd, features);
  events_ = 0;
  for (Watch& watch : watches_) {
    watch.monitor->reset();
    watch.premise_met = false;
  }
  const std::string_view reason = unsupported(criteria_.parameters, connection, seen);
  for (std::size_t i = 0; i < findings_.size(); ++i) {
    RunResult& finding = findings_[i];
    finding.premise_met = false;
    finding.violation.reset();
    finding.cause.clear();
    finding.rounds_needed = finding.near_misses = finding.circumstances = 0;
    finding.nearness = 0;
    const auto undecided_for = criteria_.properties[i].undecided_for;
    finding.undecided =
        reason.empty() && undecided_for != nullptr ? undecided_for(criteria_.parameters) : reason;
  }
  if (std::exchange(features_, features) != features || is_list_stale_ ||
      is_supported_ != reason.empty()) {
    open_watches(reason.empty());
  }
}

void MonitorSet::open_watches(bool is_supported) {
  is_supported_ = is_supported;
  for (Watch& watch : watches_) {
    watch.open.clear();
    std::copy_if(watch.served.begin(), watch.served.end(), std::back_inserter(watch.open),
                 [&](std::size_t index) { return is_judged(index); });
    watch.sets_calm = watch.may_set_calm && is_supported;
  }
  list_watches();
  is_list_stale_ = false;
}

void MonitorSet::list_watches() {
  is_list_stale_ = true;
  open_ = 0;
  waiting_.clear();
  for (std::vector<Listed>& listed : watching_) {
    listed.clear();
  }
  for (Watch& watch : watches_) {
    open_ += watch.open.size();
    if (watch.sets_calm || (watch.property->is_about_rates && !watch.open.empty())) {
      waiting_.push_back(&watch);
    }
    const Occasions asked = watch.property->occasions;
    const Occasions wanted = asked | ((asked & occasion::ack) != 0 ? occasion::recovery_ack : 0);
    const bool is_of_use = watch.sets_calm || !watch.open.empty() ||
                           std::any_of(watch.far_forms.begin(), watch.far_forms.end(),
                                       [&](std::size_t index) { return is_judged(index); });
    if (!is_of_use) {
      continue;
    }
    for (std::size_t bit = 0; bit < watching_.size(); ++bit) {
      if ((wanted & (1U << bit)) != 0) {
        watching_[bit].push_back({watch.monitor.get(), &watch});
      }
    }
  }
}

// All but what the controller shows. Member by member: reading fresh members back in wider words
// stalls the processor.
inline void MonitorSet::move_on(const Event& event, const Observation<>& seen) {
  Moment<>& before = transition_.before;
  Moment<>& after = transition_.after;
  before.now = std::exchange(after.now, event.now);
  before.bytes_in_flight = std::exchange(after.bytes_in_flight, event.bytes_in_flight);
  before.oldest_sent_at = std::exchange(after.oldest_sent_at, event.oldest_sent_at);
  before.blocked = std::exchange(
      after.blocked, event.blocked || (seen.can_send.is_set && seen.can_send.value == Bytes{}));
  transition_.note_wait();
  transition_.sent_at = event.packets.empty() ? event.now : event.packets.back().sent_at;
}

void MonitorSet::describe(const Event& event, const Observation<>& seen) {
  const Effect effect = about(event.kind).effect;
  transition_.has_past = events_ > 1;
  transition_.is_send = about(event.kind).carries == Carries::new_packet;
  transition_.is_ack = effect == Effect::growth;
  transition_.is_loss = effect == Effect::reduction || effect == Effect::collapse;
  transition_.is_timeout = event.kind == EventKind::retransmission_timeout;
  transition_.is_late_ack = effect == Effect::undo;
  transition_.is_new_path = effect == Effect::restart;
  transition_.mss_before = transition_.mss;
  transition_.mss = effect == Effect::rescaling ? event.more.mss : transition_.mss;
  transition_.by_timer = event.by_timer;
  transition_.before.seen = transition_.after.seen;
  transition_.after.seen = seen;
  kind_ = event.kind;
  packets_ = std::ssize(event.packets);
  move_on(event, seen);
  // A path MTU probe, or a packet from before a change of size, may be more than a full one.
  transition_.full_bytes = std::max(transition_.mss * packets_, transition_.bytes_removed());
  transition_.is_mark = event.kind == EventKind::ecn;
  transition_.is_collapse =
      effect == Effect::collapse || (event.kind == EventKind::loss && amounts_to_collapse(event));
  transition_.may_be_congestion =
      effect == Effect::nothing && !transition_.is_send && may_be_congestion(event);
}

// A cut that no RFC asks for is some property's to report. The others go on from where it leaves
// the window.
bool MonitorSet::may_be_congestion(const Event& event) const {
  const Parameters& design = criteria_.parameters;
  const bool follows_flight = design.cuts_gradually() && transition_.recovery.may_be_open;
  return (event.kind == EventKind::uncounted_loss && design.heeds_uncounted_loss) ||
         (transition_.after.seen.cwnd < transition_.before.seen.cwnd && !follows_flight);
}

// A controller that is not told of persistent congestion may work it out (RFC 9002 §7.6.1). One
// that is told may do so too, at a timer's loss, which it gets ahead of the flag.
bool MonitorSet::amounts_to_collapse(const Event& loss) const {
  const Time span = loss.packets.back().sent_at - loss.packets.front().sent_at;
  return ((features_ & feature::persistent_congestion) == 0 || loss.by_timer) &&
         span >= (tracker_.usage().min_rtt() + 1_ms) * 3 &&
         transition_.after.seen.cwnd <= scene().highest_floor();
}

void MonitorSet::pick_times(std::span<const Variable> variables) {
  const std::vector<std::string>& names = criteria_.design.never_future;
  times_.clear();
  for (const Variable& variable : variables) {
    if (variable.number && std::find(names.begin(), names.end(), variable.name) != names.end()) {
      times_.push_back(&variable);
    }
  }
}

// The window and the threshold that it starts with are for `path-starts-afresh` to judge.
void MonitorSet::start_path() {
  const Moment<>& now = transition_.after;
  transition_.longest_wait = {};
  tracker_.start(criteria_.parameters,
                 {transition_.mss, now.seen.cwnd, connection_.hystart, now.now}, now.seen.cwnd,
                 features_);
  for (Watch& watch : watches_) {
    // The meter follows a rate-based controller from one path to the next.
    if (!watch.property->spans_paths && !meter_) {
      watch.monitor->reset();
    }
  }
}

inline void MonitorSet::show(Occasions occasion, const Event& event) {
  const Scene now = scene(&event);
  bool any_violation = false;
  for (const auto [monitor, watch] : watching_[bit_of(occasion)]) {
    const Outcome<> outcome = monitor->observe(now);
    watch->premise_met |= outcome.premise;
    if (outcome.is_violation()) [[unlikely]] {
      any_violation |= note_violation(*watch, now);
    }
  }
  if (any_violation) {
    list_watches();
  }
}

// Returns whether the watch has less to do from now on.
bool MonitorSet::note_violation(Watch& watch, const Scene& scene) {
  note_progress(watch);
  const Circumstances circumstances = this->circumstances();
  for (const std::size_t index : watch.far_forms) {
    findings_[index].near_misses +=
        is_judged(index) && criteria_.properties[index].reports(circumstances) ? 1 : 0;
  }
  const std::size_t closed = std::erase_if(watch.open, [&](std::size_t index) {
    if (!criteria_.properties[index].reports(circumstances)) {
      return false;
    }
    findings_[index].violation = events_ - 1;
    findings_[index].cause = watch.monitor->cause(scene);
    findings_[index].circumstances = circumstances;
    return true;
  });
  return std::exchange(watch.sets_calm, false) || closed > 0;
}

void MonitorSet::note_progress(const Watch& watch) {
  for (const std::size_t index : watch.open) {
    findings_[index].premise_met = watch.premise_met;
    findings_[index].rounds_needed = watch.monitor->rounds_needed();
    const auto [nearness, circumstances] = watch.monitor->approach();
    findings_[index].nearness = criteria_.properties[index].reports(circumstances) ? nearness : 0;
  }
}

void MonitorSet::observe(const Event& event, const Observation<>& seen,
                         std::span<const Variable> variables) {
  ++events_;
  const bool follows_quiet = std::exchange(was_quiet_, false);
  if (event.kind != EventKind::send && !takes(features_, event.kind)) {
    return;
  }
  if (!variables.empty() || !times_.empty()) {
    pick_times(variables);
  }
  if (meter_) {
    meter_->observe(event, seen);
  }
  was_quiet_ = event.kind == EventKind::send && !transition_.after.is_idle() &&
               is_same_observation(seen, transition_.after.seen);
  // Most events are like the one before, but for their times and flights.
  if (was_quiet_ && follows_quiet) {
    move_on(event, seen);
    tracker_.observe_quiet_send(event, transition_);
    return show(occasion::plain_send, event);
  }
  describe(event, seen);
  const Occasions occasion = occasion_of(transition_);
  if (occasion != occasion::plain_send) {
    transition_.recovery = transition_.recovery.after(criteria_.parameters, transition_);
  }
  tracker_.observe(event, transition_);
  show(occasion == occasion::ack && bears_on_recovery(transition_.recovery) ? occasion::recovery_ack
                                                                            : occasion,
       event);
  if (transition_.is_new_path) {
    start_path();
  } else if (transition_.leaves_idle()) {
    transition_.after.now = transition_.before.now;
  }
}

Scene MonitorSet::scene(const Event* event) const {
  return {criteria_.parameters, transition_, tracker_, kind_, packets_, event, times_,
          meter_.get()};
}

Circumstances MonitorSet::circumstances() const {
  return meter_ ? meter_->circumstances() : tracker_.circumstances();
}

bool MonitorSet::is_judged(std::size_t index) const {
  return is_supported_ && !left_out_[index] && criteria_.properties[index].lacking(features_) == 0;
}

bool MonitorSet::is_waiting() const {
  if (meter_) {
    return meter_->is_waiting();
  }
  const Scene now = scene();
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Watch* watch) { return watch->monitor->is_waiting(now); });
}

void MonitorSet::end_calm() {
  for (const Watch* watch : waiting_) {
    if (watch->monitor->is_waiting(scene())) {
      for (const std::size_t index : watch->served) {
        findings_[index].undecided = "the calm ended with a response still owed";
      }
    }
  }
}

std::vector<RunResult>& MonitorSet::findings() {
  for (const Watch& watch : watches_) {
    note_progress(watch);
  }
  return findings_;
}

}  // namespace cubicheck
