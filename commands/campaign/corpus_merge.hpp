#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "commands/campaign/folder.hpp"

namespace cubicheck::campaign {

// One pass of libFuzzer's `-merge=1` over the corpus. It copies the entries that it needs to a
// scratch folder, and only then are the others removed, so it can be stopped at any moment.
class CorpusMerge {
 public:
  // libFuzzer measures the entries in a fresh process. `measure_command` is the shell words after
  // `cubicheck` that lead to `measure_corpus`, less libFuzzer's flags.
  CorpusMerge(const OpenFolder& folder, std::filesystem::path scratch, std::string measure_command);

  // Call it in a worker.
  [[noreturn]] void run() const;
  // Removes the entries that add no coverage, unless the worker's log or its files show that the
  // pass was not complete.
  bool finish(const std::string& log) const;

 private:
  [[nodiscard]] bool measured_everything() const;

  const OpenFolder& folder_;
  std::filesystem::path scratch_;
  std::string measure_command_;
  std::set<std::string> entries_;
};

// Hands the process to libFuzzer with these flags, to run inputs as the campaign in `folder` does.
[[noreturn]] void measure_corpus(const std::string& folder, const judge::Subject& subject,
                                 const std::vector<std::string>& flags);

}  // namespace cubicheck::campaign
