#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "judge/trace.hpp"

namespace cubicheck {

// The flags that choose the controller under test.
struct SubjectOptions {
  // What each flag starts with, for a command that has a second subject.
  std::string prefix = "--";
  std::string controller;
  std::optional<std::string> idle_rule;
  std::string command_text;
  std::string library;
  std::string crash_folder = "counterexamples";
  bool shift_all_origins = false;
  bool no_rollback = false;
  bool no_fast_convergence = false;

  void add_to(const Command& command);
  // Only the switches of the model, for a command that chooses the rules itself.
  void add_switches_to(const Command& command);

  [[nodiscard]] bool is_given() const { return names_model() || names_external(); }

  // The flags, applied over `base`.
  [[nodiscard]] judge::Subject subject(ModelOptions base = {}) const;
  // The flags, applied over the header of `trace`, which was read from `path`.
  [[nodiscard]] judge::Subject subject_for(const Trace& trace, const std::string& path) const;

 private:
  [[nodiscard]] bool names_model() const;
  [[nodiscard]] bool names_external() const { return !command_text.empty() || !library.empty(); }
  [[nodiscard]] Command group_in(const Command& command) const;
};

}  // namespace cubicheck
