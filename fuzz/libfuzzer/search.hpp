#pragma once

#include <sys/types.h>

#include <vector>

#include "fuzz/search.hpp"
#include "judge/subject.hpp"

namespace cubicheck {

// A libFuzzer search in a child process. It runs from construction, beside whatever the caller
// does.
class LibFuzzerSearch {
 public:
  LibFuzzerSearch(judge::Subject subject, Criteria criteria, SearchOptions options);
  LibFuzzerSearch(const LibFuzzerSearch&) = delete;
  LibFuzzerSearch& operator=(const LibFuzzerSearch&) = delete;
  ~LibFuzzerSearch();

  // Waits for the end. Violations are not yet minimized.
  [[nodiscard]] std::vector<SearchResult> finish();

 private:
  struct Shared;

  [[noreturn]] void run_child();

  judge::Subject subject_;
  Criteria criteria_;
  SearchOptions options_;
  Stopwatch clock_;
  Shared* shared_ = nullptr;
  pid_t child_ = 0;
  // A file in memory with what a user's library wrote to standard error in the latest run.
  int child_errors_ = -1;
};

}  // namespace cubicheck
