#include "tests/support/program.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/os/files.hpp"
#include "report/style.hpp"

namespace cubicheck::test {

namespace fs = std::filesystem;

fs::path source_path(const std::string& relative) {
  return fs::path{CUBICHECK_SOURCE_DIR} / relative;
}
fs::path build_path(const std::string& relative) {
  return fs::path{CUBICHECK_BINARY_DIR} / relative;
}
fs::path reference_path(const std::string& relative) {
  return source_path("../shared/reference") / relative;
}

std::string read_text(const fs::path& path) {
  std::ostringstream text;
  text << os::open_for_reading(path).rdbuf();
  return text.str();
}

nlohmann::json Output::result(std::string_view property, std::string_view engine) const {
  const nlohmann::json report = json();
  for (const nlohmann::json& entry : report.at("results")) {
    if (entry.at("property") == property && (engine.empty() || entry.at("engine") == engine)) {
      return entry;
    }
  }
  return {};
}

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "cubicheck-test-XXXXXX";
  root_ = fs::path{mkdtemp(name.data())} / "work";
  fs::create_directory(root_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_.parent_path(), ignored);
}

void Scratch::write(const std::string& name, std::string_view content) const {
  fs::create_directories(path(name).parent_path());
  std::ofstream{path(name), std::ios::binary} << content;
}

Output Scratch::cubicheck(const std::vector<std::string>& arguments) const {
  return shell(command_line(arguments));
}

Output Scratch::shell(const std::string& command) const {
  const std::string line =
      fmt::format("cd '{}' && export PATH='{}':\"$PATH\" && {{ {}\n}} </dev/null >../out 2>../err",
                  root_.string(), CUBICHECK_BINARY_DIR, command);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(path("../out")),
          read_text(path("../err"))};
}

}  // namespace cubicheck::test
