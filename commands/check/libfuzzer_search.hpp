#pragma once

#include "commands/worker.hpp"
#include "fuzz/property_search.hpp"

namespace cubicheck::commands {

// A search by libFuzzer, in a worker. It runs from construction, beside whatever the caller does.
class LibFuzzerSearch {
 public:
  LibFuzzerSearch(const Case& judged, const SearchOptions& options, std::string crash_folder);

  // Takes what the worker has written, so that it never has to wait.
  void attend();
  // Waits for the end.
  [[nodiscard]] std::vector<fuzz::Found> finish();

 private:
  SearchOptions options_;
  std::string crash_folder_;
  Stopwatch clock_;
  Worker worker_;
  std::int64_t runs_ = 0;
  std::optional<std::vector<fuzz::Found>> found_;
};

[[noreturn]] void serve_libfuzzer_search(const Assignment& assignment);

}  // namespace cubicheck::commands
