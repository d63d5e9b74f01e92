#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// For tests that use the product as a user does.
namespace cubicheck::test {

[[nodiscard]] std::filesystem::path source_path(const std::string& relative);
[[nodiscard]] std::filesystem::path build_path(const std::string& relative);
// In the reference material beside the checkout, which may be absent: skip the test then.
[[nodiscard]] std::filesystem::path reference_path(const std::string& relative);

[[nodiscard]] std::string read_text(const std::filesystem::path& path);

struct Output {
  int status = 0;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
  // The entry of `results` for a property and, if given, an engine. Null if there is none.
  [[nodiscard]] nlohmann::json result(std::string_view property,
                                      std::string_view engine = {}) const;
};

// An empty folder that lasts as long as the object. Commands run inside it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::filesystem::path path(const std::string& name = {}) const {
    return root_ / name;
  }
  void write(const std::string& name, std::string_view content) const;

  // NOLINTBEGIN(modernize-use-nodiscard): a command is often run only for its files
  Output cubicheck(const std::vector<std::string>& arguments) const;
  // A shell command, with the build folder on the PATH.
  Output shell(const std::string& command) const;
  // NOLINTEND(modernize-use-nodiscard)

 private:
  std::filesystem::path root_;
};

}  // namespace cubicheck::test
