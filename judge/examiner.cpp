#include "judge/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

// What comparing pauses may cost: so many more runs of a schedule, or events of a recording. Most
// runs need one more, however many pauses they have.
constexpr std::size_t max_second_runs = 8;
constexpr std::size_t max_events_replayed_again = 20'000'000;

// The calm stops as soon as nothing is owed, so only a stalled controller pays for all of this.
std::int64_t max_calm_events(const Parameters& parameters) {
  return 8'000 + 10 * parameters.rounds;
}

Event stretched(Flight& flight, const History& history, std::size_t index, const Stretch& stretch) {
  const Event event = history.event(index);
  return flight.repeat(event, index < stretch.event ? event.now : event.now + stretch.by);
}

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

Examiner::Examiner(Controller& controller, Criteria criteria)
    : controller_(controller),
      judge_(std::move(criteria)),
      sender_(controller, *this),
      stretches_(judge_.criteria().properties.size()) {}

const std::vector<RunResult>& Examiner::run(const Schedule& schedule) {
  may_end_early_ = true;
  sender_.run(schedule, max_calm_events(criteria().parameters));
  if (history_.empty() && judge_.transition().after.seen.cwnd <= Bytes{}) {
    // RFC 9002 §7.5: even a closed window lets a probe out.
    History probe;
    Flight flight;
    probe.append(flight.send({}, 0, schedule.connection.mss));
    sender_.replay(schedule.connection, probe);
  }
  judge_.end_calm();
  findings_ = judge_.findings();
  runs_left_ = max_second_runs;
  compare_pauses(schedule.stretch);
  return findings_;
}

const std::vector<RunResult>& Examiner::replay(const Trace& trace) {
  may_end_early_ = false;
  // So that the two share their events.
  history_ = trace.history;
  sender_.replay(trace.connection, trace.history);
  findings_ = judge_.findings();

  runs_left_ = std::max(max_second_runs, max_events_replayed_again / (history_.size() + 1));
  for (const Pause& pause : pauses_) {
    if (trace.stretch && pause.event == trace.stretch->event) {
      compare_one_pause(pause, trace.stretch->by);
    }
  }
  // A recording may be either run of the two: a pause long enough gains nothing from more.
  compare_pauses(Schedule{}.stretch);
  compare_pauses(std::nullopt);
  return findings_;
}

Trace Examiner::counterexample(std::size_t property, Trace like) const {
  like.features = controller_.features();
  like.connection = connection_;
  like.property = criteria().properties[property].name;
  like.parameters = to_named(criteria().parameters);
  like.stretch.reset();
  like.expectations.clear();
  like.read_expectations.clear();
  like.history = history_;
  like.history.clear();

  // The trace is always the run with the shorter pause.
  Stretch shortening;
  if (criteria().properties[property].compare != nullptr) {
    const Stretch& found = stretches_[property];
    shortening = {found.event, std::min(found.by, Time{})};
    like.stretch = {found.event, std::max(found.by, Time{} - found.by)};
  }
  Flight flight;
  const std::size_t last = findings_[property].violation.value_or(0);
  const bool is_rerun = shortening.by < Time{};
  if (is_rerun) {
    controller_.start(connection_);
  }
  for (std::size_t i = 0; i < history_.size(); ++i) {
    const Event event = stretched(flight, history_, i, shortening);
    const bool is_asked = is_rerun && takes(like.features, event.kind);
    like.history.append(event, is_asked ? controller_.on(event) : history_.seen(i));
    // Without its ACK, a loss would read as a timer's.
    if (i >= last && !event.precedes_its_ack()) {
      break;
    }
  }
  return like;
}

void Examiner::on_start(const Connection<>& connection, const Observation<>& seen) {
  connection_ = connection;
  history_.clear();
  pauses_.clear();
  judge_.start(connection, seen, controller_.features());
  two_run_properties_.clear();
  for (std::size_t i = 0; i < criteria().properties.size(); ++i) {
    if (criteria().properties[i].compare != nullptr && judge_.is_judged(i)) {
      two_run_properties_.push_back(i);
    }
  }
}

bool Examiner::on_event(const Event& event, const Observation<>& seen) {
  judge_.observe(event, seen);
  const Transition<>& transition = judge_.transition();
  if (ends_long_pause(transition)) {
    pauses_.push_back({history_.size(), transition.idle_time() - transition.longest_wait - 1_us});
  }
  history_.append(event, seen);
  return !may_end_early_ || judge_.is_watching() || !two_run_properties_.empty() ||
         event.precedes_its_ack();
}

// A round that is longer than the calm can show no response.
bool Examiner::is_waiting() const {
  const Bytes window = judge_.transition().after.seen.cwnd;
  return window * 4 < connection_.mss * max_calm_events(criteria().parameters) &&
         judge_.is_waiting();
}

// All pauses are changed at once. Where that shows a larger window, halving finds the one to blame.
void Examiner::compare_pauses(std::optional<Time> by) {
  std::span<const Pause> rest = pauses_;
  while (!rest.empty() && by != Time{} && may_run_again()) {
    const std::size_t parted_at = compare_together(rest, by);
    const auto later = std::partition_point(
        rest.begin(), rest.end(), [&](const Pause& pause) { return pause.event <= parted_at; });
    if (!inflations_.empty() && later != rest.begin()) {
      compare_one_pause(blamed({rest.begin(), later}, by), by);
    }
    rest = {later, rest.end()};
  }
}

const Examiner::Pause& Examiner::blamed(std::span<const Pause> pauses, std::optional<Time> by) {
  while (pauses.size() > 1) {
    const std::span<const Pause> later = pauses.subspan(pauses.size() / 2);
    static_cast<void>(compare_together(later, by));
    pauses = inflations_.empty() ? pauses.first(pauses.size() / 2) : later;
  }
  return pauses[0];
}

bool Examiner::may_run_again() {
  std::erase_if(two_run_properties_,
                [&](std::size_t property) { return findings_[property].violation.has_value(); });
  if (runs_left_ == 0) {
    for (const std::size_t property : two_run_properties_) {
      findings_[property].undecided = "there were too many pauses to try each";
    }
    return false;
  }
  --runs_left_;
  return !two_run_properties_.empty();
}

void Examiner::compare_one_pause(const Pause& pause, std::optional<Time> by) {
  static_cast<void>(compare_together({&pause, 1}, by));
  const Stretch stretch{pause.event, by.value_or(Time{} - pause.slack)};
  for (const auto& [property, event, shorter, longer] : inflations_) {
    findings_[property] = {true, event, inflation_cause(history_, stretch, shorter, longer)};
    stretches_[property] = stretch;
  }
}

// Returns the event from which the two runs can no longer be compared.
std::size_t Examiner::compare_together(std::span<const Pause> pauses, std::optional<Time> by) {
  inflations_.clear();
  controller_.start(connection_);
  second_flight_.clear();
  const Parameters& parameters = criteria().parameters;
  const Bytes rounding = connection_.mss * parameters.rounding_packets;
  auto next = pauses.begin();
  Time shift;
  for (std::size_t i = 0; i < history_.size(); ++i) {
    if (next != pauses.end() && next->event == i) {
      shift += by.value_or(Time{} - next->slack);
      ++next;
    }
    if (history_.event(i).now + shift > max_time) {
      return i;
    }
    const Event event = stretched(second_flight_, history_, i, {0, shift});
    if (!takes(controller_.features(), event.kind)) {
      continue;
    }
    const Observation<>& second = controller_.on(event);
    if (next == pauses.begin()) {
      continue;
    }
    const Observation<>& shorter = shift > Time{} ? history_.seen(i) : second;
    const Observation<>& longer = shift > Time{} ? second : history_.seen(i);
    const bool is_alike = longer.cwnd >= shorter.cwnd && longer.cwnd <= shorter.cwnd + rounding;
    for (const std::size_t property : two_run_properties_) {
      const Comparison comparison =
          criteria().properties[property].compare(parameters, shorter, is_alike ? shorter : longer);
      findings_[property].premise_met |=
          comparison != Comparison::incomparable && event.kind == EventKind::ack;
      if (comparison == Comparison::violated) {
        inflations_.push_back({property, i, shorter, longer});
      }
    }
    if (!is_alike) {
      return i;
    }
  }
  return history_.size();
}

}  // namespace cubicheck
