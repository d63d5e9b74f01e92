// Runs what the manual shows: each line of an `sh` block that starts with `cubicheck`. It must exit
// with 0, or with N if it ends in `# exits N`.

#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

std::vector<std::string> shown_commands(const std::string& page) {
  std::vector<std::string> commands;
  std::istringstream lines{page};
  bool in_block = false;
  bool is_continued = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```sh";
    } else if (is_continued || (in_block && line.starts_with("cubicheck "))) {
      (is_continued ? commands.back() : commands.emplace_back()) += line + '\n';
      is_continued = line.ends_with('\\');
    }
  }
  return commands;
}

std::vector<std::string> failures_of(const std::string& page) {
  const Scratch scratch;
  for (const char* folder : {"corpus", "examples"}) {
    copy(source_path(folder), scratch.path(folder), std::filesystem::copy_options::recursive);
  }
  std::vector<std::string> failures;
  for (const std::string& command : shown_commands(page)) {
    constexpr std::string_view mark = "# exits ";
    const std::size_t at = command.find(mark);
    const int expected = at == std::string::npos ? 0 : std::stoi(command.substr(at + mark.size()));
    if (const Output output = scratch.shell(command); output.status != expected) {
      failures.push_back(command + "exited with " + std::to_string(output.status) + '\n' +
                         output.err);
    }
  }
  return failures;
}

std::vector<std::string> manual_pages() {
  std::vector<std::string> pages{"README.md"};
  for (const auto& file : std::filesystem::directory_iterator{source_path("docs")}) {
    if (file.path().extension() == ".md" && !shown_commands(read_text(file.path())).empty()) {
      pages.push_back("docs/" + file.path().filename().string());
    }
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

class ManualPage : public ::testing::TestWithParam<std::string> {};

TEST_P(ManualPage, ItsCommandsWork) {
  const std::string page = read_text(source_path(GetParam()));
  EXPECT_FALSE(shown_commands(page).empty());
  EXPECT_THAT(failures_of(page), ::testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Docs, ManualPage, ::testing::ValuesIn(manual_pages()));

TEST(Manual, AStaleCommandIsCaught) {
  EXPECT_EQ(failures_of("```sh\ncubicheck gone\ncubicheck gone \\\n  # exits 2\n```\n").size(), 1);
}

}  // namespace
}  // namespace cubicheck::test
