#include "properties/judge.hpp"

#include <algorithm>
#include <utility>

namespace cubicheck {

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
  features_ = features;
  events_ = 0;
  watching_.clear();
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    findings_[i] = {};
    if (monitors_[i]) {
      monitors_[i]->reset();
      if (is_judged(i)) {
        watching_.push_back({monitors_[i].get(), &findings_[i]});
      }
    }
  }
}

void Judge::observe(const Event& event, const Observation<>& seen) {
  transition_.is_send = event.kind == EventKind::send;
  transition_.is_ack = event.kind == EventKind::ack;
  transition_.is_loss = event.kind == EventKind::loss;
  transition_.by_timer = event.by_timer;
  transition_.before = transition_.after;
  transition_.after = {event.now, event.bytes_in_flight, event.oldest_sent_at, event.blocked, seen};
  transition_.note_wait();

  bool any_violation = false;
  for (const auto& [monitor, finding] : watching_) {
    const Outcome<> outcome = monitor->observe(criteria_.parameters, event, transition_);
    finding->premise_met |= outcome.premise;
    if (outcome.is_violation()) {
      finding->violation = events_;
      finding->cause = monitor->cause(criteria_.parameters, transition_);
      any_violation = true;
    }
  }
  if (any_violation) {
    std::erase_if(watching_,
                  [](const Watch& watch) { return watch.finding->violation.has_value(); });
  }
  ++events_;
}

bool Judge::is_judged(std::size_t index) const {
  return !retired_[index] && (criteria_.properties[index].needs & ~features_) == 0;
}

bool Judge::is_waiting() const {
  return std::any_of(watching_.begin(), watching_.end(), [&](const Watch& watch) {
    return watch.monitor->is_waiting(criteria_.parameters, transition_);
  });
}

const std::vector<Finding>& Judge::findings() {
  for (std::size_t i = 0; i < monitors_.size(); ++i) {
    findings_[i].rounds_needed = monitors_[i] ? monitors_[i]->rounds_needed() : 0;
  }
  return findings_;
}

}  // namespace cubicheck
