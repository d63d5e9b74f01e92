#include "commands/diagnose/rule_replay.hpp"

#include <algorithm>

#include "formats/trace_file.hpp"

namespace cubicheck::diagnose {
namespace {

constexpr std::size_t events_held_back = 512;

// A log does not say whether HyStart++ was on, so each candidate comes twice in a row.
std::vector<Candidate> every_candidate() {
  std::vector<Candidate> candidates;
  const auto add = [&](std::string_view name, const ModelOptions& model) {
    candidates.push_back({name, model, false});
    candidates.push_back({name, model, true});
  };
  for (const NamedIdleRule& rule : named_idle_rules) {
    add(rule.name, {.idle_rule = std::string{rule.name}});
  }
  add("reno", {.algorithm = Algorithm::reno});
  return candidates;
}

std::size_t events_explained(const Candidate& candidate) {
  return candidate.divergence ? candidate.divergence->events : SIZE_MAX;
}

}  // namespace

void RuleReplay::on_event(const Event& event, Bytes cwnd) {
  if (has_started_) {
    replay(event, cwnd);
    return;
  }
  held_.append(event, {.cwnd = cwnd});
  if (held_.size() == events_held_back) {
    start();
  }
}

void RuleReplay::on_discard(PacketNumber number) {
  if (has_started_) {
    has_stopped_ |= flight_.find(number) != nullptr;
  } else {
    discarded_.insert(number);
  }
}

void RuleReplay::start() {
  has_started_ = true;
  const Bytes mss = sizes_.mss();
  constexpr std::int64_t most_packets = 1'000'000;
  const std::int64_t packets =
      first_cwnd_ > Bytes{} ? (first_cwnd_ + mss / 2).value / mss.value : 10;
  connection_ = {mss, mss * std::clamp<std::int64_t>(packets, 1, most_packets)};
  for (const Candidate& candidate : every_candidate()) {
    runs_.push_back({candidate, judge::model_subject(candidate.model).make()});
    runs_.back().controller->start({mss, connection_.initial_window, candidate.hystart});
  }
  still_agreeing_ = runs_.size();
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (const Event event = held_.event(i); !discarded_.contains(event.packets[0].number)) {
      replay(event, held_.seen(i).cwnd);
    }
  }
  held_ = {};
}

void RuleReplay::replay(const Event& event, Bytes cwnd) {
  const bool is_kept = keeps_trace_ && kept_.size() < formats::max_trace_events;
  has_stopped_ |= still_agreeing_ == 0 && !is_kept;
  if (has_stopped_) {
    return;
  }
  const Event repeated = flight_.repeat(event, event.now);
  events_ += still_agreeing_ > 0 ? 1 : 0;
  if (is_kept) {
    kept_.append(repeated, {.cwnd = cwnd});
  }
  for (auto& [candidate, controller] : runs_) {
    if (candidate.divergence) {
      continue;
    }
    if (const Bytes modelled = controller->on(repeated).cwnd; cwnd > Bytes{} && modelled != cwnd) {
      candidate.divergence = {events_, event.now, modelled, cwnd};
      --still_agreeing_;
    }
  }
}

void RuleReplay::finish(Diagnosis& diagnosis) {
  if (!has_started_) {
    start();
  }
  const auto lasts_less = [](const Candidate& a, const Candidate& b) {
    return std::pair{events_explained(a), a.name == default_idle_rule} <
           std::pair{events_explained(b), b.name == default_idle_rule};
  };
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < runs_.size(); i += 2) {
    candidates.push_back(std::max(runs_[i].candidate, runs_[i + 1].candidate, lasts_less));
  }
  if (keeps_trace_) {
    const Candidate& best = *std::max_element(candidates.begin(), candidates.end(), lasts_less);
    connection_.hystart = best.hystart;
    diagnosis.trace = trace_of(judge::model_subject(best.model), 0, connection_);
    diagnosis.trace->history = std::move(kept_);
  }
  if (first_cwnd_ > Bytes{}) {
    diagnosis.cause = {std::move(candidates), events_};
  }
}

}  // namespace cubicheck::diagnose
