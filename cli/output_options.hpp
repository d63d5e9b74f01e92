#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "commands/replay/replay.hpp"
#include "judge/result.hpp"

namespace cubicheck {

struct Simulation;

// The flags that choose where a verdict goes.
struct OutputOptions {
  bool json = false;
  std::string junit;
  std::string html;

  void add_to(const Command& command);
  // Fails before the work is done if a file could not be written after it.
  void require_writable() const;

  void emit(const Report& report) const;
  void emit(const Replay& replay) const;
  void emit(const Simulation& simulation) const;
  void emit(const std::vector<Report>& reports, const std::vector<judge::Subject>& subjects) const;
};

[[nodiscard]] int exit_status_of(Verdict verdict);

}  // namespace cubicheck
