#include "judge/pauses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/words.hpp"

namespace cubicheck::judge {
namespace {

// A stack may forget its least RTT (RFC 9002 §5.2), as quiche and Linux do after 300 s. CUBIC aims
// one RTT ahead, so from then on a longer pause can fairly leave a larger window.
class LeastRttAge {
 public:
  // `now` is on the clock of the run with the longer pause.
  bool may_have_expired(const Event& event, Time now) {
    if (event.kind == EventKind::ack && event.latest_rtt <= event.min_rtt) {
      seen_at_ = now;
    }
    return event.kind == EventKind::ack && now - seen_at_.value_or(now) > 300_s;
  }

 private:
  std::optional<Time> seen_at_;
};

std::string inflation_cause(const History& history, const Stretch& stretch,
                            const Observation<>& shorter, const Observation<>& longer) {
  const Time from = history.event(stretch.event - 1).now;
  const Time pause = history.event(stretch.event).now - from;
  const char* origin = "";
  if (shorter.origin_from_hystart) {
    origin = " The curve runs from HyStart++'s own timestamp, which the pause did not move.";
  } else if (shorter.rolled_back) {
    origin = " A rollback restored the curve's earlier origin, which the pause did not move.";
  }
  return fmt::format(
      "If the pause at {} lasts {} instead of {}, the same packets later leave the window at {} "
      "bytes instead of {}.{}",
      to_string(from), to_string(std::max(pause, pause + stretch.by)),
      to_string(std::min(pause, pause + stretch.by)), longer.cwnd.value, shorter.cwnd.value,
      origin);
}

}  // namespace

PauseTrials::PauseTrials(Controller& controller, const MonitorSet& monitors, const History& history,
                         std::vector<RunResult>& results)
    : controller_(controller),
      monitors_(monitors),
      history_(history),
      results_(results),
      stretches_(monitors.criteria().properties.size()) {}

void PauseTrials::start() {
  long_pauses_.clear();
  short_pauses_.clear();
  circumstances_.assign(1, {});
  open_.clear();
  for (std::size_t i = 0; i < stretches_.size(); ++i) {
    if (monitors_.criteria().properties[i].compare != nullptr && monitors_.is_judged(i)) {
      open_.push_back(i);
    }
  }
}

void PauseTrials::observe(const Event& event) {
  const Transition<>& transition = monitors_.transition();
  note_circumstances();
  // To the controller, a pause under a tick may be none at all.
  const Parameters& design = monitors_.criteria().parameters;
  const Time wait = transition.longest_wait + Time{2 * design.clock_error_us()};
  // A pause with an event inside it, such as a packet with only an ACK, has no one length to
  // change.
  if (event.kind == EventKind::send && ends_long_pause(transition) &&
      transition.idle_time() > wait &&
      history_.event(history_.size() - 1).now == transition.before.now) {
    const Time unnoticed = design.unnoticed_pause(wait);
    const bool is_long = transition.idle_time() > unnoticed;
    const Time least = (is_long ? unnoticed : wait) + 1_us;
    (is_long ? long_pauses_ : short_pauses_)
        .push_back({history_.size(), transition.idle_time() - least, is_long});
  }
}

void PauseTrials::try_all(std::optional<Time> by, std::size_t max_runs) {
  try_in_turn(long_pauses_, by, max_runs);
  try_in_turn(short_pauses_, by, max_runs);
}

void PauseTrials::try_one(const Stretch& stretch) {
  for (const std::vector<Pause>* pauses : {&long_pauses_, &short_pauses_}) {
    for (const Pause& pause : *pauses) {
      if (pause.event == stretch.event && is_watching()) {
        judge_alone(pause, stretch.by);
      }
    }
  }
}

bool PauseTrials::is_about(std::size_t property, const Pause& pause) const {
  return pause.is_long || !monitors_.criteria().properties[property].spares_short_pauses;
}

// In whole ticks, so that the controller's clock rounds both runs alike.
Time PauseTrials::change(const Pause& pause, std::optional<Time> by) const {
  const std::int64_t tick = monitors_.criteria().parameters.tick_us;
  return by ? (*by + Time{tick - 1}) / tick * tick : Time{} - pause.slack / tick * tick;
}

// All pauses are changed at once, so most runs need one more however many they have.
void PauseTrials::try_in_turn(std::span<const Pause> pauses, std::optional<Time> by,
                              std::size_t max_runs) {
  const auto is_wanted = [&](std::size_t property) { return is_about(property, pauses[0]); };
  for (std::size_t runs = 0; !pauses.empty() && std::any_of(open_.begin(), open_.end(), is_wanted);
       ++runs) {
    if (runs == max_runs) {
      for (const std::size_t property : open_) {
        results_[property].undecided = "there were too many pauses to try each";
      }
      return;
    }
    const Parting parting = run_again(pauses, by);
    const auto later = std::partition_point(pauses.begin(), pauses.end(), [&](const Pause& pause) {
      return pause.event <= parting.event;
    });
    if (parting.is_inflated) {
      judge_alone(blamed({pauses.begin(), later}, by), by);
    }
    pauses = {later, pauses.end()};
  }
}

const PauseTrials::Pause& PauseTrials::blamed(std::span<const Pause> pauses,
                                              std::optional<Time> by) {
  while (pauses.size() > 1) {
    const std::span<const Pause> later = pauses.subspan(pauses.size() / 2);
    pauses = run_again(later, by).is_inflated ? later : pauses.first(pauses.size() / 2);
  }
  return pauses[0];
}

void PauseTrials::judge_alone(const Pause& pause, std::optional<Time> by) {
  const Parting parting = run_again({&pause, 1}, by);
  if (!parting.is_inflated) {
    return;
  }
  const Stretch stretch{pause.event, change(pause, by)};
  const Circumstances seen = circumstances(pause.event, parting.event);
  std::erase_if(open_, [&](std::size_t property) {
    if (!is_about(property, pause) || !monitors_.criteria().properties[property].reports(seen)) {
      return false;
    }
    results_[property] = {
        .premise_met = true,
        .violation = parting.event,
        .cause = inflation_cause(history_, stretch, parting.shorter, parting.longer),
        .circumstances = seen};
    stretches_[property] = stretch;
    return true;
  });
}

// Whatever happened between the pause and the violation may be its cause.
Circumstances PauseTrials::circumstances(std::size_t first, std::size_t last) const {
  Circumstances all = 0;
  for (const auto& [event, now] : circumstances_) {
    if (event <= last) {
      const int earlier = event <= first ? 0 : all & ~circumstance::while_underused;
      all = static_cast<Circumstances>(earlier | now);
    }
  }
  return all;
}

PauseTrials::Parting PauseTrials::run_again(std::span<const Pause> pauses, std::optional<Time> by) {
  const Criteria& criteria = monitors_.criteria();
  const Connection<>& connection = monitors_.connection();
  const Bytes rounding = connection.mss * criteria.parameters.rounding_packets;
  const Time end = criteria.world.duration_us ? Time{criteria.world.duration_us->most} : max_time;
  const auto compare = criteria.properties[open_[0]].compare;
  controller_.start(connection);
  flight_.clear();
  auto next = pauses.begin();
  Time shift;
  LeastRttAge least_rtt;
  for (std::size_t i = 0; i < history_.size(); ++i) {
    if (next != pauses.end() && next->event == i) {
      shift += change(*next++, by);
    }
    const Event first = history_.event(i);
    if (first.now + shift > end) {
      return {i};
    }
    const Event event = flight_.repeat(first, first.now + shift);
    if (!takes(controller_.features(), event.kind)) {
      continue;
    }
    if (least_rtt.may_have_expired(event, first.now + std::max(shift, Time{}))) {
      return {i};
    }
    const Observation<>& second = controller_.on(event);
    if (shift == Time{}) {
      continue;
    }
    for (const std::size_t property : open_) {
      results_[property].premise_met |=
          event.kind == EventKind::ack && is_about(property, pauses[0]);
    }
    const Observation<>& shorter = shift > Time{} ? history_.seen(i) : second;
    const Observation<>& longer = shift > Time{} ? second : history_.seen(i);
    if (longer.cwnd < shorter.cwnd || longer.cwnd > shorter.cwnd + rounding) {
      return {i, compare(criteria.parameters, shorter, longer) == Comparison::violated, shorter,
              longer};
    }
  }
  return {history_.size()};
}

}  // namespace cubicheck::judge
