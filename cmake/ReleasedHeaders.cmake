# The header paths of the first release. Each keeps compiling, wherever its contents have moved.
set(released_headers
    check/check.hpp check/replay.hpp check/result.hpp fuzz/examiner.hpp fuzz/generators.hpp
    fuzz/search.hpp model/arithmetic.hpp model/controller.hpp model/cubic.hpp model/event.hpp
    model/hystart.hpp model/idle_rule.hpp model/inputs.hpp model/model_controller.hpp model/numbers.hpp
    model/reno.hpp model/state.hpp model/step.hpp model/units.hpp network/flight.hpp
    network/history.hpp network/schedule.hpp network/sender.hpp network/subject.hpp network/trace.hpp
    properties/inflation.hpp properties/judge.hpp properties/monitor.hpp properties/parameters.hpp
    properties/property.hpp properties/tracker.hpp properties/transition.hpp report/style.hpp
    report/text.hpp)
