#pragma once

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
};

// From the text of a journal's notebook.
[[nodiscard]] Failure failure_in(std::string_view notes, std::string cause);

// Saves the trace, and returns the whole message for the user.
[[nodiscard]] std::string report(const Failure& failure);

}  // namespace cubicheck::adapters
