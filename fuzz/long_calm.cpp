#include "fuzz/long_calm.hpp"

#include <utility>

#include "fuzz/minimize.hpp"
#include "network/sender.hpp"

namespace cubicheck {
namespace {

struct PatientRecorder final : Listener {
  bool on_event(const Event& event, const Observation<>& seen) override {
    history.append(event, seen);
    return true;
  }
  [[nodiscard]] bool is_waiting() const override { return true; }

  History history;
};

// The turns that `schedule` gets to play, and then its calm as one more step. If the limit on
// events cut a turn short, that turn is now whole.
Schedule with_calm_as_a_step(Controller& controller, const Schedule& schedule,
                             std::int64_t calm_events) {
  PatientRecorder recorder;
  Sender sender{controller, recorder};
  sender.start(schedule.connection);
  sender.stop_after(schedule.max_events);
  Schedule longer = schedule;
  for (Step& step : longer.steps) {
    Step turn = step;
    const std::int64_t turns = std::exchange(turn.repeat, 1);
    for (step.repeat = 0; step.repeat < turns && sender.is_running(); ++step.repeat) {
      sender.play(turn);
    }
  }
  std::erase_if(longer.steps, [](const Step& step) { return step.repeat == 0; });
  longer.steps.push_back(healed(schedule.calm));
  longer.steps.back().repeat = calm_events;
  longer.max_events = static_cast<std::int64_t>(recorder.history.size()) + calm_events;
  return longer;
}

}  // namespace

std::optional<Trace> minimize_found(const Subject& subject, Controller& controller,
                                    const Criteria& criteria, const Schedule& schedule) {
  if (std::optional<Trace> shrunk = minimize(subject, controller, criteria, schedule)) {
    return shrunk;
  }
  // At least as long as the examiner's longest.
  const std::int64_t calm_events = 2'000 + 20 * criteria.parameters.rounds;
  PatientRecorder recorder;
  Sender{controller, recorder}.run(schedule, calm_events);
  Trace recording = trace_of(subject, controller.features(), schedule.connection);
  recording.history = std::move(recorder.history);
  recording.schedule = with_calm_as_a_step(controller, schedule, calm_events);
  return minimize(subject, controller, criteria, recording);
}

}  // namespace cubicheck
