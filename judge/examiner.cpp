#include "judge/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

// Each pause that is tried costs another run.
constexpr std::size_t max_pauses_searched = 2;
constexpr std::size_t max_events_replayed_again = 2'000'000;

std::int64_t max_calm_events(const Parameters& parameters) {
  return 1'000 + 10 * parameters.rounds;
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
  findings_ = judge_.findings();
  for (std::size_t i = 1; i <= std::min(pauses_.size(), max_pauses_searched); ++i) {
    compare_with_second_run({pauses_[pauses_.size() - i].event, schedule.stretch});
  }
  return findings_;
}

const std::vector<RunResult>& Examiner::replay(const Trace& trace) {
  may_end_early_ = false;
  sender_.replay(trace.connection, trace.history);
  findings_ = judge_.findings();

  const auto is_named = [&](const Pause& pause) { return pause.event == trace.stretch->event; };
  if (trace.stretch && std::any_of(pauses_.begin(), pauses_.end(), is_named)) {
    compare_with_second_run(*trace.stretch);
  }
  // A recording may be either run of the two: a pause long enough gains nothing from more.
  for (std::size_t i = 0; i < pauses_.size() && i * history_.size() < max_events_replayed_again;
       ++i) {
    compare_with_second_run({pauses_[i].event, Schedule{}.stretch});
    compare_with_second_run({pauses_[i].event, Time{} - pauses_[i].slack});
  }
  return findings_;
}

Trace Examiner::counterexample(std::size_t property, Trace like) const {
  like.features = controller_.features();
  like.connection = connection_;
  like.property = criteria().properties[property].name;
  like.parameters = to_named(criteria().parameters);
  like.stretch.reset();
  like.expectations.clear();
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

bool Examiner::is_open(std::size_t property) const { return !findings_[property].violation; }

void Examiner::compare_with_second_run(const Stretch& stretch) {
  comparing_ = two_run_properties_;
  std::erase_if(comparing_, [&](std::size_t property) { return !is_open(property); });
  if (comparing_.empty() || stretch.by == Time{} ||
      history_.event(history_.size() - 1).now + stretch.by > max_time) {
    return;
  }
  controller_.start(connection_);
  second_flight_.clear();
  const Bytes rounding = connection_.mss * criteria().parameters.rounding_packets;
  for (std::size_t i = 0; i < history_.size() && !comparing_.empty(); ++i) {
    const Event event = stretched(second_flight_, history_, i, stretch);
    if (!takes(controller_.features(), event.kind)) {
      continue;
    }
    const Observation<>& second = controller_.on(event);
    if (i < stretch.event) {
      continue;
    }
    const Observation<>& shorter = stretch.by > Time{} ? history_.seen(i) : second;
    Observation<> longer = stretch.by > Time{} ? second : history_.seen(i);
    if (longer.cwnd > shorter.cwnd && longer.cwnd <= shorter.cwnd + rounding) {
      longer.cwnd = shorter.cwnd;
    }
    std::erase_if(comparing_, [&](std::size_t property) {
      const Comparison comparison =
          criteria().properties[property].compare(criteria().parameters, shorter, longer);
      RunResult& finding = findings_[property];
      finding.premise_met |= comparison != Comparison::incomparable && event.kind == EventKind::ack;
      if (comparison == Comparison::violated) {
        finding = {true, i, inflation_cause(history_, stretch, shorter, longer)};
        stretches_[property] = stretch;
      }
      return comparison != Comparison::alike;
    });
  }
}

}  // namespace cubicheck
