#pragma once

#include <stdexcept>

namespace cubicheck {

// The user's input, or the user's controller, is at fault. The message names the place and the
// cause, and the program exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cubicheck
