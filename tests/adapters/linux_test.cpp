#include <gmock/gmock.h>

#include <set>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

class LongLinux : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(build_path("linux-cubic.so"))) {
      GTEST_SKIP() << "linux-cubic.so is absent; see adapters/stacks/README.md";
    }
  }

  [[nodiscard]] Output check(const std::string& library) const {
    return scratch_.cubicheck({"check", "--json", "--controller-lib", library, "--profile",
                               source_path("corpus/profiles/linux-cubic.toml")});
  }

  static std::set<std::string> errors_in(const Output& output) {
    std::set<std::string> errors;
    const nlohmann::json report = output.json();
    for (const nlohmann::json& result : report["results"]) {
      if (result["status"] == "violated" && result["severity"] == "error") {
        errors.insert(result["property"].get<std::string>());
      }
    }
    return errors;
  }

  Scratch scratch_;
};

using testing::Contains;
using testing::Not;

TEST_F(LongLinux, BeforeItShiftedItsEpochAPauseInflatedTheWindow) {
  const Output output = check(build_path("linux-cubic-no-shift.so"));
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(errors_in(output),
              testing::AllOf(Contains("no-idle-inflation"), Not(Contains("no-future-time"))));
}

TEST_F(LongLinux, BeforeItClampedThatShiftItsEpochCouldLieInTheFuture) {
  const Output output = check(build_path("linux-cubic-no-clamp.so"));
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(errors_in(output),
              testing::AllOf(Contains("no-future-time"), Not(Contains("no-idle-inflation"))));
}

TEST_F(LongLinux, TodayItHasNeitherFault) {
  const Output output = check(build_path("linux-cubic.so"));
  EXPECT_EQ(output.status, 0) << output.out;
  for (const char* property : {"no-idle-inflation", "no-future-time"}) {
    EXPECT_EQ(output.result(property)["status"], "nothing-found") << property;
  }
}

TEST_F(LongLinux, ItCompletesTheIncident) {
  const Output output =
      scratch_.cubicheck({"simulate", "--runs", "10", "--property", "minimum-window",
                          "--controller-lib", build_path("linux-cubic.so")});
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

TEST_F(LongLinux, TheScriptBuildsAPatchedCopyAndExplainsWhatItCannot) {
  const std::string script = "'" + source_path("scripts/linux-controller").string() + "' ";
  const Output built = scratch_.shell("mkdir 'my tree' && cp '" + build_path("linux").string() +
                                      "'/tcp_c*.c 'my tree' && " +
                                      "sed -i 's/= 717;/= 1000;/' 'my tree/tcp_cubic.c' && " +
                                      script + "'my tree/tcp_cubic.c' -o patched.so --no-coverage");
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_EQ(scratch_
                .cubicheck({"diff", "--runs", "50", "--controller-lib", "patched.so",
                            "--against-controller-lib", build_path("linux-cubic.so")})
                .status,
            1);
  EXPECT_THAT(scratch_.shell(script + "absent.c -o x.so").err,
              testing::HasSubstr("absent.c: no such file"));
  EXPECT_THAT(scratch_.shell(script + "absent.c -o").err, testing::HasSubstr("usage"));
}

}  // namespace
}  // namespace cubicheck::test
