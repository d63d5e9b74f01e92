#include "fuzz/child_log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace cubicheck {

std::string end_of_file(int file, std::size_t most) {
  struct stat facts {};
  fstat(file, &facts);
  std::string text(most, '\0');
  const off_t from = std::max<off_t>(facts.st_size - std::ssize(text), 0);
  const ssize_t size = pread(file, text.data(), text.size(), from);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return text;
}

Death death_of(std::string_view who, int status, std::string_view log) {
  // A library that crashes or hangs cannot throw, so its report is at the end of the log.
  constexpr std::string_view report_mark = "cubicheck: ";
  if (const std::size_t at = log.rfind(report_mark); at != std::string_view::npos) {
    const std::string_view report = log.substr(at + report_mark.size());
    return {std::string{report.substr(0, report.find_last_not_of('\n') + 1)}, log.substr(0, at)};
  }
  return {fmt::format("{} ended early: {}", who,
                      WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                          : fmt::format("exit status {}", WEXITSTATUS(status))),
          log};
}

}  // namespace cubicheck
