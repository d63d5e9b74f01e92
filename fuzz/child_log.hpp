#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What a search in a child process leaves behind when it dies.
namespace cubicheck {

// The last `most` bytes of the open file, or all of it.
[[nodiscard]] std::string end_of_file(int file, std::size_t most);

struct Death {
  std::string cause;
  // The part of the log that is not the cause.
  std::string_view last_words;
};

// `status` is as `waitpid` gives it, and `who` names the child.
[[nodiscard]] Death death_of(std::string_view who, int status, std::string_view log);

}  // namespace cubicheck
