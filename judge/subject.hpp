#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/controller.hpp"

namespace cubicheck {

// The built-in model, as the user names it.
struct ModelOptions {
  Algorithm algorithm = Algorithm::cubic;
  // A name or an expression.
  std::string idle_rule{default_idle_rule};
  bool shift_all_origins = false;
  bool rollback = true;
  bool fast_convergence = true;
};

// Throws InputError, with a caret under the place, if the idle rule is bad.
[[nodiscard]] Variant variant_of(const ModelOptions& options);

// The controller under test.
struct Subject {
  std::string name;
  // Unset for a user's controller.
  std::optional<ModelOptions> model;
  // Every thread and process makes its own.
  std::function<std::unique_ptr<Controller>()> make;
  // The command-line words that select it.
  std::vector<std::string> arguments;

  // Each event then costs a round trip to another program.
  [[nodiscard]] bool is_process() const {
    return !arguments.empty() && arguments[0] == "--controller-cmd";
  }
  // Where a user's controller that breaks leaves its input. Copies of a subject, and the
  // controllers that they make, share it, so a command with an `--out` folder assigns through the
  // pointer.
  std::shared_ptr<std::string> crash_folder = std::make_shared<std::string>("counterexamples");
};

[[nodiscard]] Subject model_subject(const ModelOptions& options);

}  // namespace cubicheck
