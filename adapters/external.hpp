#pragma once

#include <string>

#include "judge/subject.hpp"

// Users' controllers as subjects. One that breaks makes its caller throw InputError, with the
// trace that led there. A library that crashes or hangs cannot be unwound: the same message goes to
// standard error and the process exits with status 2.
namespace cubicheck::adapters {

// A shell command that answers trace lines.
[[nodiscard]] Subject process_subject(const std::string& command);

// A shared library that implements cubicheck_controller.h. Loads it at once.
[[nodiscard]] Subject library_subject(const std::string& path);

}  // namespace cubicheck::adapters
