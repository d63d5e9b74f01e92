#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/errors.hpp"
#include "fuzz/search.hpp"

namespace cubicheck {

Style stdout_style() {
  const char* no_colour = std::getenv("NO_COLOR");
  return {isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0')};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError{"cannot write to standard output"};
  }
}

constexpr int progress_width = 79;

ProgressLine::~ProgressLine() { clear(); }

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) {
    static_cast<void>(std::fprintf(stderr, "\r%*s\r", progress_width, ""));
  }
}

void ProgressLine::log(std::string_view text) {
  clear();
  // A log that cannot be written is no reason to stop the work.
  static_cast<void>(std::fprintf(stderr, "%s\n", printable(text).c_str()));
}

std::function<void(std::string_view)> ProgressLine::callback() {
  if (isatty(STDERR_FILENO) == 0) {
    return {};
  }
  // A line that differs only in its figures is redrawn ten times a second at most.
  return [this, since = Stopwatch{}, words = std::string{}](std::string_view text) mutable {
    std::string new_words{text};
    std::erase_if(new_words, [](unsigned char c) { return std::isdigit(c) != 0; });
    if (new_words != words || since.seconds() >= 0.1) {
      fmt::print(stderr, "\r{0:<{1}.{1}}", printable(text), progress_width);
      is_shown_ = true;
      since = {};
      words = new_words;
    }
  };
}

}  // namespace cubicheck
