#include "fuzz/minimize.hpp"

#include "fuzz/examiner.hpp"
#include "fuzz/shrink_recording.hpp"
#include "network/lift.hpp"

namespace cubicheck {
namespace {

// A step for each event of a longer recording would be slow to shrink.
constexpr std::size_t max_events_lifted = 3'000;

// The rounds in which a response fails to come are shown once, so what leads up to them counts
// most.
std::optional<std::size_t> length_of(const Finding& finding, const History& history) {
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

Schedule lifted(const Trace& trace) {
  Schedule schedule = lift_to_schedule(trace.connection, trace.history);
  if (trace.stretch) {
    schedule.stretch = trace.stretch->by;
  }
  return schedule;
}

}  // namespace

std::optional<Trace> minimize(const Subject& subject, Controller& controller,
                              const Criteria& criteria, const Schedule& schedule) {
  Examiner examiner{controller, criteria};
  const auto fails_after = [&](const Schedule& tried) {
    return length_of(examiner.run(tried)[0], examiner.history());
  };
  if (!fails_after(schedule)) {
    return {};
  }
  Trace header = trace_of(subject, controller.features(), schedule.connection);
  header.schedule = shrink_schedule(schedule, fails_after);
  if (!fails_after(*header.schedule)) {
    return {};
  }
  return examiner.counterexample(0, header);
}

std::optional<Trace> minimize(const Subject& subject, Controller& controller,
                              const Criteria& criteria, const Trace& trace) {
  if (trace.schedule) {
    if (std::optional<Trace> shrunk = minimize(subject, controller, criteria, *trace.schedule)) {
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
    if (std::optional<Trace> shrunk = minimize(subject, controller, criteria, lifted(recording))) {
      return shrunk;
    }
  }
  recording = shrink_recording(examiner, recording);
  return minimize(subject, controller, criteria, lifted(recording)).value_or(recording);
}

}  // namespace cubicheck
