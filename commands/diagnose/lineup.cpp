#include "commands/diagnose/lineup.hpp"

#include <algorithm>

#include "formats/trace_file.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t events_held_back = 512;

// A log does not say whether HyStart++ was on, so each suspect comes twice in a row.
std::vector<Suspect> every_suspect() {
  std::vector<Suspect> suspects;
  const auto add = [&](std::string_view name, const ModelOptions& model) {
    suspects.push_back({name, model, false});
    suspects.push_back({name, model, true});
  };
  for (const NamedIdleRule& rule : named_idle_rules) {
    add(rule.name, {.idle_rule = std::string{rule.name}});
  }
  add("reno", {.algorithm = Algorithm::reno});
  return suspects;
}

std::int64_t events_explained(const Suspect& suspect) {
  return suspect.divergence ? suspect.divergence->event : infinity;
}

}  // namespace

void Lineup::on_event(const Event& event, Bytes cwnd) {
  if (has_started_) {
    replay(event, cwnd);
    return;
  }
  held_.append(event, {.cwnd = cwnd});
  if (held_.size() == events_held_back) {
    start();
  }
}

void Lineup::on_discard(PacketNumber number) {
  if (has_started_) {
    has_stopped_ |= flight_.find(number) != nullptr;
  } else {
    discarded_.insert(number);
  }
}

void Lineup::start() {
  has_started_ = true;
  const Bytes mss = sizes_.mss();
  constexpr std::int64_t most_packets = 1'000'000;
  const std::int64_t packets =
      first_cwnd_ > Bytes{} ? (first_cwnd_ + mss / 2).value / mss.value : 10;
  connection_ = {mss, mss * std::clamp<std::int64_t>(packets, 1, most_packets)};
  for (const Suspect& suspect : every_suspect()) {
    runs_.push_back({suspect, judge::model_subject(suspect.model).make()});
    runs_.back().controller->start({mss, connection_.initial_window, suspect.hystart});
  }
  still_agreeing_ = runs_.size();
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (const Event event = held_.event(i); !discarded_.contains(event.packets[0].number)) {
      replay(event, held_.seen(i).cwnd);
    }
  }
  held_ = {};
}

void Lineup::replay(const Event& event, Bytes cwnd) {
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
  for (auto& [suspect, controller] : runs_) {
    if (suspect.divergence) {
      continue;
    }
    if (const Bytes modelled = controller->on(repeated).cwnd; cwnd > Bytes{} && modelled != cwnd) {
      suspect.divergence = {events_, event.now, cwnd, modelled};
      --still_agreeing_;
    }
  }
}

void Lineup::finish(Diagnosis& diagnosis) {
  if (!has_started_) {
    start();
  }
  const auto lasts_less = [](const Suspect& a, const Suspect& b) {
    return std::pair{events_explained(a), a.name == default_idle_rule} <
           std::pair{events_explained(b), b.name == default_idle_rule};
  };
  std::vector<Suspect> suspects;
  for (std::size_t i = 0; i < runs_.size(); i += 2) {
    suspects.push_back(std::max(runs_[i].suspect, runs_[i + 1].suspect, lasts_less));
  }
  if (keeps_trace_) {
    const Suspect& best = *std::max_element(suspects.begin(), suspects.end(), lasts_less);
    connection_.hystart = best.hystart;
    diagnosis.trace = trace_of(judge::model_subject(best.model), 0, connection_);
    diagnosis.trace->history = std::move(kept_);
  }
  if (first_cwnd_ > Bytes{}) {
    diagnosis.cause = {std::move(suspects), events_};
  }
}

}  // namespace cubicheck
