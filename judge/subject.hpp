#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/coverage.hpp"
#include "model/controller.hpp"
#include "model/quiche/state.hpp"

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

namespace judge {

// The controller under test, by what can be done with it.
struct Subject {
  std::string name;
  // If it is the built-in model: what a solver can read, and a trace's header can describe.
  std::optional<ModelOptions> model;
  // Every thread and process makes its own.
  std::function<std::unique_ptr<Controller>()> make;
  // An event costs far more than judging it does, so events are spent sparingly.
  bool is_slow = false;
  InstrumentedCode code;
};

// The flags that select the model, as a campaign stores them too.
[[nodiscard]] std::vector<std::string> arguments_of(const ModelOptions& options);
[[nodiscard]] Subject model_subject(const ModelOptions& options);

}  // namespace judge
}  // namespace cubicheck
