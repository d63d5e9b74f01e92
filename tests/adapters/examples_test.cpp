#include "tests/adapters/external.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

class ExampleController : public testing::Test {
 protected:
  void SetUp() override {
    if (scratch_.shell("command -v python3").status != 0) {
      GTEST_SKIP() << "python3 is absent";
    }
  }

  Scratch scratch_;
};

TEST(ExampleLibrary, TheOneInCKeepsEveryProperty) {
  const Output output = Scratch{}.cubicheck(
      {"check", "--strict", "--runs", "1500", "--controller-lib", build_path("examples/cubic.so")});
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

TEST(ExampleLibrary, TheOneInRustKeepsEveryProperty) {
  const std::filesystem::path library = build_path("examples/libnew_reno.so");
  if (!std::filesystem::exists(library)) {
    GTEST_SKIP() << "rustc is absent";
  }
  const Output output =
      Scratch{}.cubicheck({"check", "--strict", "--runs", "1500", "--controller-lib", library,
                           "--profile", source_path("corpus/profiles/newreno.toml")});
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

// Such a violation often comes only in a calm that another property has kept going.
TEST(ExampleLibrary, NewRenoJudgedAsCubicFallsBehindTheCurve) {
  const std::filesystem::path library = build_path("examples/libnew_reno.so");
  if (!std::filesystem::exists(library)) {
    GTEST_SKIP() << "rustc is absent";
  }
  const Scratch scratch;
  scratch.write("cubic.toml", "[parameters]\nreno = false\n");
  const Output output = scratch.cubicheck(
      {"fuzz", "--json", "--runs", "500", "--controller-lib", library, "--profile", "cubic.toml"});
  ASSERT_EQ(output.status, 0) << output.err;
  EXPECT_EQ(output.result("curve-floor", "rapidcheck")["status"], "violated");
}

TEST(ExampleGoogleTest, Passes) {
  const Output output = Scratch{}.shell("new_reno_test");
  EXPECT_EQ(output.status, 0) << output.out;
  EXPECT_THAT(output.out, HasSubstr("[  PASSED  ] 1 test"));
}

// The one in C keeps every property, and this is far cheaper than showing that again.
TEST_F(ExampleController, TheOneInPythonAgreesWithTheOneInC) {
  const Output output = scratch_.cubicheck(
      {"diff", "--runs", "60", "--tolerance", "2", "--controller-cmd", example_command("cubic.py"),
       "--against-controller-lib", build_path("examples/cubic.so")});
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

TEST_F(ExampleController, TheSpiralIsCaughtFromTheWindowAloneAndItsFixPasses) {
  const std::string spiral = example_command("spiral.py");
  const Output found = scratch_.cubicheck({"fuzz", "--engine", "rapidcheck", "--runs", "2000",
                                           "--json", "--property", "escapes-minimum", "--property",
                                           "no-future-boundary", "--controller-cmd", spiral});
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  EXPECT_EQ(found.result("no-future-boundary")["status"], "not-applicable");
  const nlohmann::json stall = found.result("escapes-minimum");
  EXPECT_LE(stall["stall"]["lead_in_events"], 60);

  const auto replay_under = [&](const std::string& command) {
    return scratch_.cubicheck({"replay", stall["counterexample"], "--property", "escapes-minimum",
                               "--controller-cmd", command});
  };
  EXPECT_EQ(replay_under(spiral).status, 1);
  EXPECT_EQ(replay_under(example_command("cubic.py")).status, 0);
}

}  // namespace
}  // namespace cubicheck::test
