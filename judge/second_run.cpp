#include "judge/second_run.hpp"

#include "judge/examiner.hpp"

namespace cubicheck::judge {

Trace delayed(const Trace& trace, std::size_t from, Time by) {
  Trace later{.features = trace.features,
              .connection = trace.connection,
              .parameters = trace.parameters,
              .stretch = trace.stretch};
  if (from == 0 && (trace.features & feature::clock) != 0) {
    later.connection.start += by;
  }
  Flight flight;
  for (std::size_t i = 0; i < trace.history.size(); ++i) {
    const Event event = trace.history.event(i);
    later.history.append(flight.repeat(event, i < from ? event.now : event.now + by));
  }
  return later;
}

std::optional<Trace> second_run_of(Controller& controller, const Trace& trace) {
  if (!trace.clock_shift && !trace.stretch) {
    return {};
  }
  Trace second = trace.clock_shift ? delayed(trace, 0, *trace.clock_shift)
                                   : delayed(trace, trace.stretch->event, trace.stretch->by);
  Examiner examiner{controller, {}};
  examiner.replay(second);
  second.history = examiner.history();
  return second;
}

}  // namespace cubicheck::judge
