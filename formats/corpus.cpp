#include "formats/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "base/words.hpp"

namespace cubicheck::formats {
namespace {

constexpr std::string_view layout_marker = ".layout-";

std::string marker_of(int layout) { return fmt::format("{}{}", layout_marker, layout); }

}  // namespace

int corpus_layout(const std::filesystem::path& folder) {
  std::optional<int> named;
  bool has_inputs = false;
  std::error_code absent;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator{folder, absent}) {
    const std::string name = path.filename();
    if (!name.starts_with(layout_marker)) {
      has_inputs |= !same_word(path.extension().string(), ".jsonl");
      continue;
    }
    int layout = newest_corpus_layout;
    while (layout > 0 && name != marker_of(layout)) {
      --layout;
    }
    if (layout == 0 || named) {
      throw InputError{
          fmt::format("{}: {}", path.string(),
                      named ? "the folder names two layouts of its inputs"
                            : "this layout of inputs is newer than this cubicheck; upgrade it")};
    }
    named = layout;
  }
  return named.value_or(has_inputs ? 1 : newest_corpus_layout);
}

void open_corpus(const std::filesystem::path& folder) {
  os::make_folder(folder);
  const std::filesystem::path marker = folder / marker_of(corpus_layout(folder));
  // A corpus that may only be read still serves as a start.
  const std::ofstream file{marker, std::ios::app};
}

std::vector<std::string> traces_under(const std::string& folder) {
  std::error_code error;
  const std::filesystem::recursive_directory_iterator entries{folder, error};
  if (error) {
    throw InputError{fmt::format("{}: cannot read: {}", folder, error.message())};
  }
  std::vector<std::string> paths;
  for (const std::filesystem::path& path : entries) {
    if (same_word(path.extension().string(), ".jsonl")) {
      paths.push_back(path.string());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace cubicheck::formats
