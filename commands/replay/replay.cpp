#include "commands/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "commands/store.hpp"
#include "fuzz/frugal_controller.hpp"
#include "fuzz/minimize.hpp"
#include "fuzz/search.hpp"
#include "judge/examiner.hpp"
#include "judge/explain.hpp"

namespace cubicheck {
namespace {

// A user's controller may have been patched since it was recorded, so it gets the schedule if
// there is one.
Replay::Mode mode_for(const Trace& stored, const judge::Subject& subject) {
  if (stored.model && subject.model && variant_of(*stored.model) == variant_of(*subject.model)) {
    return Replay::Mode::as_recorded;
  }
  if (stored.schedule) {
    return Replay::Mode::closed_loop;
  }
  return stored.model || subject.model ? Replay::Mode::open_loop : Replay::Mode::as_recorded;
}

std::optional<std::int64_t> actual_value(const History& history, const Expectation& expected) {
  const auto if_set = [](const auto& maybe) {
    return maybe.is_set ? std::optional{maybe.value.value} : std::nullopt;
  };
  const Observation<>& seen = history.seen(expected.event);
  switch (expected.field) {
    case Expectation::Field::cwnd:
      return seen.cwnd.value;
    case Expectation::Field::ssthresh:
      return if_set(seen.ssthresh);
    case Expectation::Field::recovery_start:
      return if_set(seen.recovery_start);
    case Expectation::Field::bytes_in_flight:
      break;
  }
  return history.event(expected.event).bytes_in_flight.value;
}

void check_expectations(const Trace& stored, Replay& replay) {
  for (const Expectation& expected : stored.expectations) {
    const std::optional<std::int64_t> actual = actual_value(replay.trace.history, expected);
    ++replay.values_checked;
    if (actual != expected.value) {
      replay.mismatches.push_back({expected, actual, stored.lines[expected.event]});
    }
  }
}

std::optional<Counterexample> confirmed_minimum(const judge::Subject& subject,
                                                const Criteria& criteria, const auto& violation) {
  const std::unique_ptr<Controller> controller = subject.make();
  FrugalController frugal{*controller};
  std::optional<Trace> trace =
      minimize(subject, subject.model ? *controller : frugal, criteria, violation);
  if (!trace) {
    return {};
  }
  Examiner examiner{*controller, criteria};
  const RunResult& finding = examiner.replay(*trace)[0];
  if (!finding.violation) {
    return {};
  }
  return explain(*controller, std::move(*trace), criteria.properties[0], criteria.parameters,
                 finding);
}

}  // namespace

Replay replay(const Trace& stored, const std::string& path, const judge::Subject& subject,
              const Criteria& criteria) {
  const Stopwatch clock;
  const std::unique_ptr<Controller> controller = subject.make();
  Examiner examiner{*controller, criteria};
  Replay replay{.path = path, .mode = mode_for(stored, subject), .report = {subject.name}};
  const std::vector<RunResult> findings =
      stored.schedule && replay.mode == Replay::Mode::closed_loop ? examiner.run(*stored.schedule)
                                                                  : examiner.replay(stored);
  replay.trace = trace_of(subject, controller->features(), stored.connection);
  replay.trace.note = stored.note;
  replay.trace.history = examiner.history();
  if (replay.mode == Replay::Mode::as_recorded) {
    check_expectations(stored, replay);
  }

  const bool header_selects_subject = subject.model && replay.mode == Replay::Mode::as_recorded;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Property& property = criteria.properties[i];
    Result result{property, engine::replay, Status::nothing_found, clock.seconds()};
    result.reason = missing_for(property, controller->features(), criteria.parameters);
    if (result.reason.empty() && !findings[i].premise_met) {
      result.reason = "the trace never meets its premise";
    }
    if (!result.reason.empty()) {
      result.status = Status::not_applicable;
    } else if (findings[i].violation) {
      const Trace header = trace_of(subject, controller->features(), stored.connection);
      Counterexample found = explain(*controller, examiner.counterexample(i, header), property,
                                     criteria.parameters, findings[i]);
      found.path = path;
      found.command = replay_command(path, property, header_selects_subject ? nullptr : &subject);
      result.status = Status::violated;
      result.counterexample = std::move(found);
    }
    replay.report.results.push_back(std::move(result));
  }
  return replay;
}

Result minimize_trace(const Trace& stored, const std::string& path, const judge::Subject& subject,
                      const Criteria& criteria) {
  const Stopwatch clock;
  std::vector<Result> violated = replay(stored, path, subject, criteria).report.results;
  std::erase_if(violated, [](const Result& result) { return !result.counterexample; });
  if (violated.empty()) {
    throw InputError{fmt::format(
        "{}: nothing to minimize: under {} it violates no selected property", path, subject.name)};
  }
  // A stall is the harm; a broken invariant on the way to it is only a symptom.
  const auto rank = [&](const Result& result) {
    return std::tuple{result.property.name != stored.property, result.property.severity,
                      !(result.counterexample && result.counterexample->stall)};
  };
  Result result =
      *std::min_element(violated.begin(), violated.end(),
                        [&](const Result& a, const Result& b) { return rank(a) < rank(b); });

  result.counterexample = minimize_and_confirm(subject, criteria.only(result.property), stored);
  if (!result.counterexample) {
    throw InputError{fmt::format("{}: the violation did not recur: {} is not deterministic", path,
                                 subject.name)};
  }
  result.seconds = clock.seconds();
  return result;
}

std::optional<Counterexample> minimize_and_confirm(const judge::Subject& subject,
                                                   const Criteria& criteria,
                                                   const Schedule& violation) {
  return confirmed_minimum(subject, criteria, violation);
}

std::optional<Counterexample> minimize_and_confirm(const judge::Subject& subject,
                                                   const Criteria& criteria,
                                                   const Trace& violation) {
  return confirmed_minimum(subject, criteria, violation);
}

}  // namespace cubicheck
