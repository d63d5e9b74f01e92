#include "properties/monitor_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cubicheck {
namespace {

Occasions occasion_of(const Transition<>& transition) {
  if (!transition.is_send) {
    return transition.is_ack ? occasion::ack : occasion::congestion;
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

// Many stacks cap the packet size at Ethernet's, whatever the header says. Their windows mean
// nothing in the header's packets.
bool refuses_jumbo_packets(const Connection<>& connection, const Observation<>& first) {
  return connection.mss > 1'500_bytes &&
         first.cwnd < std::min(connection.minimum_window(), connection.initial_window);
}

}  // namespace

MonitorSet::MonitorSet(Criteria criteria)
    : criteria_(std::move(criteria)),
      findings_(criteria_.properties.size()),
      retired_(criteria_.properties.size()) {
  for (const Property& property : criteria_.properties) {
    monitors_.push_back(property.make_monitor != nullptr ? property.make_monitor() : nullptr);
  }
  for (const Property& property : catalogue()) {
    if (property.sets_calm) {
      calm_watches_.push_back({&property, property.make_monitor()});
    }
  }
}

void MonitorSet::start(const Connection<>& connection, const Observation<>& seen,
                       Features features) {
  transition_ = {.mss = connection.mss, .after = {.seen = seen}};
  tracker_.start(criteria_.parameters, connection, seen.cwnd, features);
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
  if (refuses_jumbo_packets(connection, seen)) {
    drop_watches();
    for (RunResult& finding : findings_) {
      finding.undecided = "the controller does not take packets of over 1,500 bytes";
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
      watch(criteria_.properties[i], {monitors_[i].get(), &findings_[i]});
    }
  }
  for (CalmWatch& calm_watch : calm_watches_) {
    bool is_needed = !calm_watch.finding.violation;
    for (std::size_t i = 0; i < monitors_.size(); ++i) {
      is_needed &= criteria_.properties[i].make_monitor != calm_watch.property->make_monitor ||
                   !is_judged(i);
    }
    if (is_needed) {
      watch(*calm_watch.property, {calm_watch.monitor.get(), &calm_watch.finding});
    }
  }
}

void MonitorSet::watch(const Property& property, Watch watch) {
  for (std::size_t bit = 0; bit < watching_.size(); ++bit) {
    if ((property.occasions & (1U << bit)) != 0) {
      watching_[bit].push_back(watch);
    }
  }
  if (property.sets_calm) {
    waiting_.push_back(watch);
  }
}

void MonitorSet::observe(const Event& event, const Observation<>& seen) {
  transition_.is_send = event.kind == EventKind::send;
  transition_.is_ack = event.kind == EventKind::ack;
  transition_.is_loss = !transition_.is_send && !transition_.is_ack;
  transition_.by_timer = event.by_timer;
  transition_.is_mark = event.kind == EventKind::ecn;
  transition_.before = transition_.after;
  // Member by member: reading a fresh temporary back in wider words stalls the processor.
  Moment<>& after = transition_.after;
  after.now = event.now;
  after.bytes_in_flight = event.bytes_in_flight;
  after.oldest_sent_at = event.oldest_sent_at;
  after.blocked = event.blocked;
  after.seen = seen;
  transition_.note_wait();
  tracker_.observe(event, transition_);
  kind_ = event.kind;
  packets_ = std::ssize(event.packets);

  const std::size_t index = events_++;
  if (!takes(features_, event.kind)) {
    return;
  }
  const Scene now = scene();
  bool any_violation = false;
  for (const auto& [monitor, finding] : watching_[bit_of(occasion_of(transition_))]) {
    const Outcome<> outcome = monitor->observe(now);
    finding->premise_met |= outcome.premise;
    if (outcome.is_violation()) {
      finding->violation = index;
      finding->cause = monitor->cause(now);
      any_violation = true;
    }
  }
  if (any_violation) {
    list_watches();
  }
}

Scene MonitorSet::scene() const {
  return {criteria_.parameters, transition_, tracker_, kind_, packets_};
}

bool MonitorSet::is_judged(std::size_t index) const {
  const Property& property = criteria_.properties[index];
  return !retired_[index] && (property.needs & ~features_) == 0 &&
         fits_design(property, criteria_.parameters);
}

bool MonitorSet::is_waiting() const {
  const Scene now = scene();
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Watch& watch) { return watch.monitor->is_waiting(now); });
}

void MonitorSet::end_calm() {
  for (const auto& [monitor, finding] : waiting_) {
    if (monitor->is_waiting(scene())) {
      finding->undecided = "the calm ended with a response still owed";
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
