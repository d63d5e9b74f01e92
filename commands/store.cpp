#include "commands/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "base/os/files.hpp"
#include "formats/trace_file.hpp"

namespace cubicheck {

namespace fs = std::filesystem;

std::string save_trace(const std::string& folder, const Trace& trace) {
  return os::save_evidence(folder, trace.property.empty() ? "trace" : trace.property, ".jsonl",
                           formats::to_jsonl(trace));
}

std::size_t save_as(const std::string& path, const judge::Subject& subject, Result& result) {
  if (!result.counterexample) {
    return 0;
  }
  Counterexample& found = *result.counterexample;
  if (!os::write_new_file(path, formats::to_jsonl(found.trace))) {
    throw InputError{fmt::format(
        "{}: the file exists and holds something else; remove it or choose another name", path)};
  }
  found.path = path;
  found.command = replay_command(path, result.property, subject.model ? nullptr : &subject);
  return found.trace.history.size();
}

std::vector<std::string> replay_command(const std::string& path, const Property& property,
                                        const judge::Subject* subject) {
  std::vector<std::string> words{"replay", path};
  if (subject != nullptr) {
    words.insert(words.end(), subject->arguments.begin(), subject->arguments.end());
  }
  if (property.severity == Severity::warning) {
    words.emplace_back("--strict");
  }
  return words;
}

std::vector<std::string> traces_under(const std::string& folder) {
  std::error_code error;
  const fs::recursive_directory_iterator entries{folder, error};
  if (error) {
    throw InputError{fmt::format("{}: cannot read: {}", folder, error.message())};
  }
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().extension() == ".jsonl") {
      paths.push_back(entry.path().string());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace cubicheck
