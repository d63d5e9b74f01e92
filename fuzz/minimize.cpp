#include "fuzz/minimize.hpp"

#include <algorithm>
#include <utility>

#include "fuzz/shrink_recording.hpp"
#include "judge/examiner.hpp"
#include "network/lift.hpp"

namespace cubicheck {
namespace {

// A step for each event of a longer recording would be slow to shrink.
constexpr std::size_t max_events_lifted = 3'000;
constexpr std::size_t max_starts_tried = 200;
constexpr int max_starts_shrunk = 3;

// The rounds in which a response fails to come are shown once, so what leads up to them counts
// most.
std::optional<std::size_t> length_of(const RunResult& finding, const History& history) {
  constexpr std::size_t lead_in_weight = 100;
  if (!finding.violation || finding.rounds_needed == 0) {
    return finding.violation;
  }
  std::size_t lead_in = *finding.violation;
  while (lead_in > 0 && history.event(lead_in).kind != EventKind::loss) {
    --lead_in;
  }
  return lead_in * lead_in_weight + *finding.violation;
}

// One bug often breaks half a dozen properties, and a process may answer only 20,000 events a
// second. A stall needs the most, because every try must sit through its rounds.
std::size_t events_to_spend(const Property& property, const RunResult& finding) {
  if (finding.rounds_needed > 0) {
    return 60'000;
  }
  return property.severity == Severity::error ? 15'000 : 10'000;
}

std::optional<Trace> shrink_within(const judge::Subject& subject, Controller& controller,
                                   const Criteria& criteria, const Schedule& schedule,
                                   bool has_budget) {
  Examiner examiner{controller, criteria};
  const RunResult found = examiner.run(schedule)[0];
  if (!found.violation) {
    return {};
  }
  const std::size_t budget = events_to_spend(criteria.properties[0], found);
  std::size_t spent = 0;
  Trace header = trace_of(subject, controller.features(), schedule.connection);
  header.schedule =
      shrink_schedule(schedule, [&](const Schedule& tried) -> std::optional<std::size_t> {
        if (has_budget && spent > budget) {
          header.note = "Shrinking stopped at its budget. `cubicheck minimize` may go further.";
          return {};
        }
        const RunResult& finding = examiner.run(tried)[0];
        spent += examiner.history().size();
        return length_of(finding, examiner.history());
      });
  if (!examiner.run(*header.schedule)[0].violation) {
    return {};
  }
  return examiner.counterexample(0, header);
}

Schedule lifted(const Trace& trace) {
  Schedule schedule = lift_to_schedule(trace.connection, trace.history);
  if (trace.stretch) {
    schedule.stretch = trace.stretch->by;
  }
  return schedule;
}

// The same losses at the pace of the calm, with a sender that always has data and an ACK a packet.
Schedule evenly_paced(Schedule schedule) {
  for (Step& step : schedule.steps) {
    step = {.spacing = schedule.calm.spacing,
            .lost = step.lost,
            .held = step.held,
            .acked = std::min<std::int64_t>(step.acked, 1),
            .rtt = schedule.calm.rtt,
            .expired = step.expired};
  }
  return schedule;
}

// A sender that probes, or sends past its window, is not one that a schedule describes. In its
// lifted world the violation may come sooner, so the calm is tried after each step. Each start
// shrinks to a result of its own, and the shortest wins.
std::optional<Trace> minimize_lifted(const judge::Subject& subject, Controller& controller,
                                     const Criteria& criteria, const Trace& recording) {
  std::optional<Trace> best;
  const auto shrinks = [&](const Schedule& start) {
    std::optional<Trace> shrunk = shrink_within(subject, controller, criteria, start, false);
    const bool fails = shrunk.has_value();
    if (fails && (!best || shrunk->history.size() < best->history.size())) {
      best = std::move(shrunk);
    }
    return fails;
  };
  const Schedule exact = lifted(recording);
  for (const Schedule& whole : {exact, evenly_paced(exact)}) {
    int starts_shrunk = shrinks(whole) ? 1 : 0;
    const std::size_t stride = whole.steps.size() / max_starts_tried + 1;
    for (std::size_t steps = 1; steps < whole.steps.size() && starts_shrunk < max_starts_shrunk;
         steps += stride) {
      Schedule start = whole;
      start.steps.resize(steps);
      starts_shrunk += shrinks(start) ? 1 : 0;
    }
  }
  return best;
}

}  // namespace

std::optional<Trace> minimize(const judge::Subject& subject, Controller& controller,
                              const Criteria& criteria, const Schedule& schedule) {
  return shrink_within(subject, controller, criteria, schedule, subject.is_slow);
}

std::optional<Trace> minimize(const judge::Subject& subject, Controller& controller,
                              const Criteria& criteria, const Trace& trace) {
  if (trace.schedule) {
    if (std::optional<Trace> shrunk =
            shrink_within(subject, controller, criteria, *trace.schedule, false)) {
      return shrunk;
    }
  }
  Examiner examiner{controller, criteria};
  if (!examiner.replay(trace)[0].violation) {
    return {};
  }
  Trace recording =
      examiner.counterexample(0, trace_of(subject, controller.features(), trace.connection));
  if (recording.history.size() <= max_events_lifted) {
    if (std::optional<Trace> shrunk = minimize_lifted(subject, controller, criteria, recording)) {
      return shrunk;
    }
  }
  recording = shrink_recording(examiner, recording);
  return minimize_lifted(subject, controller, criteria, recording).value_or(recording);
}

}  // namespace cubicheck
