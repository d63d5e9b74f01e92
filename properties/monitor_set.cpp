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
  is_upset_ = was_quiet_ = false;
  tracker_.start(criteria_.parameters, connection, seen.cwnd);
  events_ = 0;
  for (Watch& watch : watches_) {
    watch.monitor->reset();
    watch.premise_met = false;
  }
  const std::string_view reason = unsupported(criteria_.parameters, connection, seen);
  for (RunResult& finding : findings_) {
    finding.premise_met = false;
    finding.violation.reset();
    finding.cause.clear();
    finding.rounds_needed = finding.near_misses = finding.circumstances = 0;
    finding.nearness = 0;
    finding.undecided = reason;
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
    const bool sets_calm = watch.sets_calm && !is_upset_;
    if (sets_calm || (watch.property->is_about_rates && !watch.open.empty())) {
      waiting_.push_back(&watch);
    }
    const Occasions asked = watch.property->occasions;
    const Occasions wanted = asked | ((asked & occasion::ack) != 0 ? occasion::recovery_ack : 0);
    const bool is_of_use = sets_calm || !watch.open.empty() ||
                           std::any_of(watch.far_forms.begin(), watch.far_forms.end(),
                                       [&](std::size_t index) { return is_judged(index); });
    if (!is_of_use || (is_upset_ && (wanted & occasion::other) == 0)) {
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
  transition_.is_send = transition_.is_ack = transition_.is_loss = false;
  switch (event.kind) {
    case EventKind::send:
    case EventKind::mtu_probe:
      transition_.is_send = true;
      break;
    case EventKind::ack:
      transition_.is_ack = true;
      break;
    case EventKind::loss:
    case EventKind::ecn:
    case EventKind::persistent_congestion:
      transition_.is_loss = true;
      break;
    case EventKind::mss:
      transition_.mss = event.more.mss;
      break;
    case EventKind::late_ack:
    case EventKind::probe_timeout:
    case EventKind::retransmission_timeout:
    case EventKind::discard:
    case EventKind::path:
    case EventKind::old_path_ack:
    case EventKind::old_path_loss:
    case EventKind::uncounted_send:
    case EventKind::uncounted_ack:
    case EventKind::uncounted_loss:
    case EventKind::mtu_probe_loss:
      break;
  }
  transition_.by_timer = event.by_timer;
  transition_.before.seen = transition_.after.seen;
  transition_.after.seen = seen;
  kind_ = event.kind;
  packets_ = std::ssize(event.packets);
  transition_.full_bytes = transition_.mss * packets_;
  move_on(event, seen);
  transition_.is_mark = event.kind == EventKind::ecn;
  transition_.is_collapse = event.kind == EventKind::persistent_congestion ||
                            (event.kind == EventKind::loss && amounts_to_collapse(event));
}

// A controller that is not told of persistent congestion may work it out (RFC 9002 §7.6.1).
bool MonitorSet::amounts_to_collapse(const Event& loss) const {
  const Time span = loss.packets.back().sent_at - loss.packets.front().sent_at;
  return (features_ & feature::persistent_congestion) == 0 &&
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

// After an event that the tracker does not follow.
void MonitorSet::adjust_to(const Event& event) {
  const bool has_moved = transition_.after.seen.cwnd != transition_.before.seen.cwnd;
  if (event.kind == EventKind::path) {
    start_path();
  } else if (event.kind == EventKind::late_ack || event.kind == EventKind::retransmission_timeout ||
             event.kind == EventKind::mss || has_moved) {
    is_upset_ = true;
  } else {
    return;
  }
  list_watches();
}

void MonitorSet::start_path() {
  const Moment<> now = transition_.after;
  transition_ = {.mss = transition_.mss, .after = now};
  // The window that it starts with is for `path-starts-afresh` to judge, and so is its threshold.
  is_upset_ = now.seen.ssthresh.is_set && now.seen.ssthresh.value < now.seen.cwnd * 64;
  tracker_.start(criteria_.parameters,
                 {transition_.mss, now.seen.cwnd, connection_.hystart, now.now}, now.seen.cwnd);
  for (Watch& watch : watches_) {
    if ((watch.property->occasions & occasion::other) == 0) {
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
  const Circumstances circumstances = meter_ ? meter_->circumstances() : tracker_.circumstances();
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
  if (occasion != occasion::other) {
    if (occasion != occasion::plain_send) {
      transition_.recovery = transition_.recovery.after(criteria_.parameters, transition_);
    }
    tracker_.observe(event, transition_);
  }
  show(occasion == occasion::ack && bears_on_recovery(transition_.recovery) ? occasion::recovery_ack
                                                                            : occasion,
       event);
  if (occasion == occasion::other) {
    adjust_to(event);
  }
}

Scene MonitorSet::scene(const Event* event) const {
  return {criteria_.parameters, transition_, tracker_, kind_, packets_, event, times_,
          meter_.get()};
}

bool MonitorSet::is_judged(std::size_t index) const {
  return is_supported_ && !left_out_[index] &&
         (criteria_.properties[index].needs & ~features_) == 0;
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
