#pragma once

#include <functional>
#include <optional>
#include <string>

#include "adapters/journal.hpp"

namespace cubicheck::adapters {

// How a user's controller broke.
struct Failure {
  // As a predicate: "exited with status 1".
  std::string cause;
  Origin origin;
  // Ends with the event that it did not answer, if there is one.
  Trace trace;
  // The end of its standard error.
  std::string last_words;

  [[nodiscard]] bool is_hang() const { return cause.starts_with("hung"); }
};

// From the text of a journal's notebook.
[[nodiscard]] Failure failure_in(std::string_view notes, std::string cause);

// Gives a trace to a fresh controller of the same origin. Returns how it broke, if it did.
using Rerun = std::function<std::optional<Failure>(const Trace&)>;

// Whether it could be made shorter or rounder.
bool minimize(Failure& failure, const Rerun& rerun);

// Saves the trace, minimizes it if the failure recurs, and returns the whole message for the user.
[[nodiscard]] std::string report(Failure failure, const Rerun& rerun);

}  // namespace cubicheck::adapters
