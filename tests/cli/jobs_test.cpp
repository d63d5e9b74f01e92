#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

// The whole report but its times.
nlohmann::json timeless(const nlohmann::json& report) {
  nlohmann::json flat = report.flatten();
  nlohmann::json kept;
  for (const auto& [path, value] : flat.items()) {
    if (!path.ends_with("seconds")) {
      kept[path] = value;
    }
  }
  return kept;
}

TEST(Jobs, ABudgetOfWorkGivesTheSameReportForAnyNumberOfThem) {
  const auto report = [](int jobs) {
    return timeless(Scratch{}
                        .shell(fmt::format(
                            "cubicheck fuzz --runs 3001 --json --jobs {} --property minimum-window "
                            "--property no-idle-inflation-any-origin",
                            jobs))
                        .json());
  };
  const nlohmann::json alone = report(1);

  EXPECT_EQ(alone["/results/0/runs"], 3001) << alone;
  EXPECT_EQ(nlohmann::json::diff(alone, report(5)), nlohmann::json::array());
}

}  // namespace
}  // namespace cubicheck::test
