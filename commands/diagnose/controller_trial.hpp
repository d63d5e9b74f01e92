#pragma once

#include <memory>
#include <optional>
#include <string>

#include "commands/diagnose/diagnosis.hpp"
#include "commands/selection.hpp"

namespace cubicheck::diagnose {

// Tries the controller that the user named on the events of logs.
class ControllerTrial {
 public:
  explicit ControllerTrial(commands::Case judged);

  [[nodiscard]] Features features() const { return features_; }
  // Fills in `trial`, and makes the trace one of this controller. There must be a trace.
  void run(Diagnosis& diagnosis);
  // The stall that `run` reproduced, minimized and saved in `folder`.
  [[nodiscard]] Result save_stall(const Diagnosis& diagnosis, const std::string& folder) const;

 private:
  [[nodiscard]] Following follow(const Trace& trace, Reading reading);

  // With only the properties that a stall breaks.
  commands::Case judged_;
  std::unique_ptr<Controller> controller_;
  Features features_;
};

}  // namespace cubicheck::diagnose
