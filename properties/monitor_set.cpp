#include "properties/monitor_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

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
    left_out_.push_back(!unfit_for(property, criteria_.parameters).empty());
    monitors_.push_back(property.make_monitor != nullptr ? property.make_monitor() : nullptr);
  }
  for (const Property& property : catalogue()) {
    if (property.sets_calm && calm == Calm::possible) {
      calm_watches_.push_back({&property, property.make_monitor()});
    }
  }
}

void MonitorSet::start(const Connection<>& connection, const Observation<>& seen,
                       Features features) {
  transition_ = {
      .mss = connection.mss,
      .after = {.now = connection.start, .oldest_sent_at = connection.start, .seen = seen}};
  connection_ = connection;
  is_upset_ = false;
  tracker_.start(criteria_.parameters, connection, seen.cwnd);
  features_ = features;
  events_ = 0;
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    findings_[i] = {};
    if (monitors_[i]) {
      monitors_[i]->reset();
    }
  }
  for (CalmWatch& calm_watch : calm_watches_) {
    calm_watch.monitor->reset();
    calm_watch.finding = {};
  }
  const std::string_view reason = unsupported(criteria_.parameters, connection, seen);
  is_supported_ = reason.empty();
  if (!is_supported_) {
    drop_watches();
    for (RunResult& finding : findings_) {
      finding.undecided = reason;
    }
  } else {
    list_watches();
  }
}

void MonitorSet::drop_watches() {
  open_ = 0;
  waiting_.clear();
  for (std::vector<Watch>& watches : watching_) {
    watches.clear();
  }
}

void MonitorSet::list_watches() {
  drop_watches();
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    if (monitors_[i] && is_judged(i) && !findings_[i].violation) {
      ++open_;
      watch({&criteria_.properties[i], monitors_[i].get(), &findings_[i]});
    }
  }
  for (CalmWatch& calm_watch : calm_watches_) {
    if (!calm_watch.finding.violation && !is_upset_) {
      watch({calm_watch.property, calm_watch.monitor.get(), &calm_watch.finding});
      waiting_.push_back(&calm_watch);
    }
  }
}

void MonitorSet::watch(const Watch& watch) {
  if (is_upset_ && (watch.property->occasions & occasion::other) == 0) {
    return;
  }
  for (std::size_t bit = 0; bit < watching_.size(); ++bit) {
    if ((watch.property->occasions & (1U << bit)) != 0) {
      watching_[bit].push_back(watch);
    }
  }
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
  transition_.before = transition_.after;
  // Member by member: reading a fresh temporary back in wider words stalls the processor.
  Moment<>& after = transition_.after;
  after.now = event.now;
  after.bytes_in_flight = event.bytes_in_flight;
  after.oldest_sent_at = event.oldest_sent_at;
  after.blocked = event.blocked || (seen.can_send.is_set && seen.can_send.value == Bytes{});
  after.seen = seen;
  transition_.note_wait();
  transition_.is_mark = event.kind == EventKind::ecn;
  transition_.is_collapse = event.kind == EventKind::persistent_congestion ||
                            (event.kind == EventKind::loss && amounts_to_collapse(event));
  transition_.sent_at = event.packets.empty() ? event.now : event.packets.back().sent_at;
  kind_ = event.kind;
  packets_ = std::ssize(event.packets);
  transition_.full_bytes = transition_.mss * packets_;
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
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    if (monitors_[i] && (criteria_.properties[i].occasions & occasion::other) == 0) {
      monitors_[i]->reset();
    }
  }
  for (CalmWatch& calm_watch : calm_watches_) {
    calm_watch.monitor->reset();
  }
}

void MonitorSet::observe(const Event& event, const Observation<>& seen,
                         std::span<const Variable> variables) {
  const std::size_t index = events_++;
  if (!takes(features_, event.kind)) {
    return;
  }
  describe(event, seen);
  const Occasions occasion = occasion_of(transition_);
  if (occasion != occasion::other) {
    if (occasion != occasion::plain_send) {
      transition_.recovery = transition_.recovery.after(criteria_.parameters, transition_);
    }
    tracker_.observe(event, transition_);
  }
  pick_times(variables);

  const Scene now = scene(&event);
  bool any_violation = false;
  for (const auto& [property, monitor, finding] : watching_[bit_of(occasion)]) {
    const Outcome<> outcome = monitor->observe(now);
    finding->premise_met |= outcome.premise;
    if (outcome.is_violation() && property->reports(tracker_.circumstances())) {
      finding->violation = index;
      finding->cause = monitor->cause(now);
      finding->circumstances = tracker_.circumstances();
      any_violation = true;
    }
  }
  if (any_violation) {
    list_watches();
  }
  if (occasion == occasion::other) {
    adjust_to(event);
  }
}

Scene MonitorSet::scene(const Event* event) const {
  return {criteria_.parameters, transition_, tracker_, kind_, packets_, event, times_};
}

bool MonitorSet::is_judged(std::size_t index) const {
  return is_supported_ && !left_out_[index] &&
         (criteria_.properties[index].needs & ~features_) == 0;
}

bool MonitorSet::is_waiting() const {
  const Scene now = scene();
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const CalmWatch* watch) { return watch->monitor->is_waiting(now); });
}

void MonitorSet::end_calm() {
  for (const CalmWatch* watch : waiting_) {
    if (!watch->monitor->is_waiting(scene())) {
      continue;
    }
    for (std::size_t i = 0; i < findings_.size(); ++i) {
      if (criteria_.properties[i].name == watch->property->name && !findings_[i].violation) {
        findings_[i].undecided = "the calm ended with a response still owed";
      }
    }
  }
}

const std::vector<RunResult>& MonitorSet::findings() {
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    findings_[i].rounds_needed = monitors_[i] ? monitors_[i]->rounds_needed() : 0;
  }
  return findings_;
}

}  // namespace cubicheck
