#include "judge/examiner.hpp"

#include <algorithm>
#include <utility>

#include "judge/criteria.hpp"
#include "judge/narrowing.hpp"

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

}  // namespace

Examiner::Examiner(Controller& controller, Criteria criteria)
    : controller_(controller),
      judge_(std::move(criteria)),
      sender_(controller, *this),
      findings_(judge_.findings()),
      pauses_(controller, judge_, history_, findings_),
      reruns_(controller, judge_, history_, findings_) {}

const std::vector<RunResult>& Examiner::run(const Schedule& drawn) {
  const Schedule schedule = judge::narrowed(drawn, criteria().world);
  controller_.run_ahead([&] { run_once(schedule); });
  return findings_;
}

void Examiner::run_once(const Schedule& schedule) {
  may_end_early_ = true;
  judge_.cross(schedule.bottleneck);
  sender_.run(schedule, max_calm_events(criteria().parameters));
  if (history_.empty() && judge_.transition().after.seen.cwnd <= Bytes{}) {
    // RFC 9002 §7.5: even a closed window lets a probe out.
    History probe;
    Flight flight;
    probe.append(flight.send({}, 0, schedule.connection.mss));
    sender_.replay(schedule.connection, probe);
  }
  judge_.end_calm();
  judge_.findings();
  pauses_.try_all(schedule.stretch, max_second_runs);
  reruns_.try_some();
}

const std::vector<RunResult>& Examiner::run_thoroughly(const Schedule& schedule) {
  run(schedule);
  reruns_.try_all({});
  return findings_;
}

const std::vector<RunResult>& Examiner::replay(const Trace& trace) {
  controller_.run_ahead([&] { replay_once(trace); });
  return findings_;
}

void Examiner::replay_once(const Trace& trace) {
  may_end_early_ = false;
  judge_.cross(trace.bottleneck);
  // So that the two share their events.
  history_ = trace.history;
  sender_.replay(trace.connection, trace.history);
  judge_.findings();

  if (trace.stretch) {
    pauses_.try_one(*trace.stretch);
  }
  // A recording may be either run of the two: a pause long enough gains nothing from more.
  const std::size_t runs =
      std::max(max_second_runs, max_events_replayed_again / (history_.size() + 1));
  pauses_.try_all(Schedule{}.stretch, runs);
  pauses_.try_all(std::nullopt, runs);
  reruns_.try_all(trace);
}

Trace Examiner::counterexample(std::size_t property, Trace like) const {
  like.features = controller_.features();
  like.connection = connection_;
  like.bottleneck = judge_.bottleneck();
  like.property = criteria().properties[property].name;
  like.parameters = to_named(criteria().parameters);
  like.stretch.reset();
  reruns_.describe(criteria().properties[property], like);
  like.expectations.clear();
  like.read_expectations.clear();
  like.history = history_;
  like.history.clear();

  // The trace is always the run with the shorter pause.
  Stretch shortening;
  if (criteria().properties[property].compare != nullptr) {
    const Stretch& found = pauses_.stretch_of(property);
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
  judge_.start(connection, seen, controller_.features());
  pauses_.start();
  reruns_.start(connection);
}

bool Examiner::on_event(const Event& event, const Observation<>& seen) {
  const std::optional<Narrowing::Range>& duration = criteria().world.duration_us;
  if (may_end_early_ && duration && event.now > Time{duration->most}) {
    return false;
  }
  judge_.observe(
      event, seen,
      criteria().parameters.names_times ? controller_.variables() : std::span<const Variable>{});
  if (judge_.was_quiet()) {
    pauses_.note_circumstances();
    history_.append_quiet_send(event);
  } else {
    pauses_.observe(event);
    history_.append(event, seen);
  }
  return !may_end_early_ || judge_.is_watching() || pauses_.is_watching() ||
         reruns_.is_watching() || event.precedes_its_ack();
}

// A round that is longer than the calm can show no response.
bool Examiner::is_waiting() const {
  const Bytes window = judge_.transition().after.seen.cwnd;
  return window * 4 < connection_.mss * max_calm_events(criteria().parameters) &&
         judge_.is_waiting();
}

}  // namespace cubicheck
