#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/expectations.hpp"
#include "judge/subject.hpp"
#include "network/history.hpp"
#include "network/schedule.hpp"

namespace cubicheck {

// The second run of a two-run property: from `event` on, everything happens `by` later.
struct Stretch {
  std::size_t event = 0;
  Time by;
};

// A second connection of the same program, on the same clock.
struct Neighbour {
  Connection<> connection;
  History history;
  // For each of its events, how many of the first connection's come before it. It opens just before
  // its first.
  std::vector<std::size_t> after;
};

// One of the controller's own variables, as it is from an event on.
struct VariableChange {
  std::size_t event = 0;
  Variable variable;
};

struct Trace {
  // Unset for a user's controller, which a trace describes but never starts.
  std::optional<ModelOptions> model;
  std::string controller_name;
  Features features = 0;
  Connection<> connection;
  std::string note;

  // A counterexample also says what it breaks and how the world behaved.
  std::string property;
  std::map<std::string, double> parameters;
  std::optional<Schedule> schedule;
  std::optional<Stretch> stretch;

  // Straight from a file, the observations are blank, and these are filled in.
  History history;
  // For those that a program adds itself. A file's are in `read_expectations`.
  std::vector<Expectation> expectations;
  std::vector<std::size_t> lines;
  // For the user to see. Each starts with the file and the line.
  std::vector<std::string> warnings;
  Expectations read_expectations;
  // Of a counterexample: every property that it violates, by key, with the index of the event.
  std::map<std::string, std::size_t> violations;

  // The second run of a two-run property: all events this much later, or with this between them.
  std::optional<Time> clock_shift;
  std::optional<Neighbour> neighbour;
  // Filled in only to be shown, in the order of events.
  std::vector<VariableChange> variables;
  // The path that the events crossed, if they were made on one. Rates are judged by it.
  Bottleneck bottleneck;
};

// A trace of `subject` with no events yet.
[[nodiscard]] inline Trace trace_of(const judge::Subject& subject, Features features,
                                    const Connection<>& connection) {
  return {.model = subject.model,
          .controller_name = subject.name,
          .features = features,
          .connection = connection};
}

}  // namespace cubicheck
