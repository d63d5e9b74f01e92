#include "properties/judge.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cubicheck {
namespace {

Occasions occasion_of(const Transition<>& transition) {
  if (!transition.is_send) {
    return transition.is_ack ? occasion::ack : occasion::congestion;
  }
  const bool changes_window = transition.after.seen.cwnd != transition.before.seen.cwnd;
  return transition.before.is_idle() || changes_window ? occasion::notable_send
                                                       : occasion::plain_send;
}

constexpr std::size_t bit_of(Occasions one) {
  return static_cast<std::size_t>(std::countr_zero(one));
}

}  // namespace

Judge::Judge(Criteria criteria)
    : criteria_(std::move(criteria)),
      findings_(criteria_.properties.size()),
      retired_(criteria_.properties.size()) {
  for (const Property& property : criteria_.properties) {
    monitors_.push_back(property.make_monitor != nullptr ? property.make_monitor() : nullptr);
  }
}

void Judge::start(const Connection<>& connection, const Observation<>& seen, Features features) {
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
  list_watches();
}

void Judge::list_watches() {
  open_ = 0;
  for (std::vector<Watch>& watches : watching_) {
    watches.clear();
  }
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    if (!monitors_[i] || !is_judged(i) || findings_[i].violation) {
      continue;
    }
    ++open_;
    for (std::size_t bit = 0; bit < watching_.size(); ++bit) {
      if ((criteria_.properties[i].occasions & (1U << bit)) != 0) {
        watching_[bit].push_back({monitors_[i].get(), &findings_[i]});
      }
    }
  }
}

void Judge::observe(const Event& event, const Observation<>& seen) {
  transition_.is_send = event.kind == EventKind::send;
  transition_.is_ack = event.kind == EventKind::ack;
  transition_.is_loss = !transition_.is_send && !transition_.is_ack;
  transition_.by_timer = event.by_timer;
  transition_.before = transition_.after;
  transition_.after = {event.now, event.bytes_in_flight, event.oldest_sent_at, event.blocked, seen};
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

Scene Judge::scene() const {
  return {criteria_.parameters, transition_, tracker_, kind_, packets_};
}

bool Judge::is_judged(std::size_t index) const {
  const Property& property = criteria_.properties[index];
  return !retired_[index] && (property.needs & ~features_) == 0 &&
         !property.is_for_another_algorithm;
}

bool Judge::is_waiting() const {
  const Scene now = scene();
  const std::vector<Watch>& watches = watching_[bit_of(occasion::ack)];
  return std::any_of(watches.begin(), watches.end(),
                     [&](const Watch& watch) { return watch.monitor->is_waiting(now); });
}

const std::vector<Finding>& Judge::findings() {
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    findings_[i].rounds_needed = monitors_[i] ? monitors_[i]->rounds_needed() : 0;
  }
  return findings_;
}

}  // namespace cubicheck
