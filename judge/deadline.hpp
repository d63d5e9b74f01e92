#pragma once

#include <exception>

#include "judge/subject.hpp"

namespace cubicheck::judge {

// Thrown instead of asking a controller anything more.
class OutOfTime : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the time ran out"; }
};

// One run of a slow subject can outlast a whole budget, so the controllers of the result throw
// OutOfTime once `seconds` from now have passed. A quick subject comes back as it is.
[[nodiscard]] Subject within(Subject subject, double seconds);

// For a controller that does much in one call: throws OutOfTime if that call is past its deadline.
void check_deadline();

}  // namespace cubicheck::judge
