#pragma once

#include <functional>
#include <string_view>

#include "report/style.hpp"

namespace cubicheck {

// Colour only on a terminal, and not if NO_COLOR is set.
[[nodiscard]] Style stdout_style();

// Writes a result. Throws InputError if standard output does not take it.
void print(std::string_view text);

// One line on standard error that rewrites itself and is gone at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Empty unless standard error is a terminal.
  [[nodiscard]] std::function<void(std::string_view)> callback();
  // A line that stays, terminal or not.
  void log(std::string_view text);

 private:
  void clear();

  bool is_shown_ = false;
};

}  // namespace cubicheck
