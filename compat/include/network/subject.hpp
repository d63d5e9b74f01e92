#pragma once

#include "judge/subject.hpp"

namespace cubicheck {

// The controller under test.
struct Subject {
  std::string name;
  // Unset for a user's controller.
  std::optional<ModelOptions> model;
  // Every thread and process makes its own.
  std::function<std::unique_ptr<Controller>()> make;
  // The command-line words that select it.
  std::vector<std::string> arguments;
  // `check` sets it to its `out` folder.
  std::shared_ptr<std::string> crash_folder = std::make_shared<std::string>("counterexamples");

  [[nodiscard]] bool is_process() const {
    return !arguments.empty() && arguments[0] == "--controller-cmd";
  }

  // Implicit, so that it serves wherever a subject is wanted.
  operator judge::Subject() const { return {name, model, make, is_process()}; }
};

[[nodiscard]] Subject model_subject(const ModelOptions& options);

}  // namespace cubicheck
