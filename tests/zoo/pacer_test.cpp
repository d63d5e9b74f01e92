#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

Output search_paced_reno(const Scratch& scratch, const std::string& specimen) {
  return scratch.shell(fmt::format(
      "SPECIMEN={} cubicheck fuzz --engine rapidcheck --runs 400 --json --controller-lib '{}' "
      "--property pacing-rate-is-sane --property pacing-keeps-up --property escapes-minimum",
      specimen, build_path("zoo-paced-reno.so").string()));
}

TEST(PacedReno, ASoundPacerPassesAndIsStillJudgedAsLossBased) {
  const Output output = search_paced_reno({}, "sound");
  EXPECT_EQ(output.status, 0) << output.out;
  EXPECT_EQ(output.result("escapes-minimum")["status"], "nothing-found");
  EXPECT_EQ(output.result("pacing-keeps-up")["status"], "nothing-found");
}

TEST(PacedReno, ARateThatWrapsIsZeroOrStarvesTheWindowFailsTheBuild) {
  for (const auto& [bug, property] : {std::pair{"pacer-overflows", "pacing-rate-is-sane"},
                                      {"pacer-truncates", "pacing-rate-is-sane"},
                                      {"pacer-divides-by-eight", "pacing-keeps-up"}}) {
    const Scratch scratch;
    const Output output = search_paced_reno(scratch, bug);
    ASSERT_EQ(output.result(property)["status"], "violated") << bug;
    EXPECT_EQ(output.status, 1);
    const std::string again = output.result(property)["reproduce"];
    EXPECT_EQ(scratch.shell(fmt::format("SPECIMEN={} {}", bug, again)).status, 1) << bug;
    EXPECT_NE(scratch.shell(again).status, 1) << bug;
  }
}

// Answers the header soundly, and every event with this rate.
Output replay_with_rate(const std::string& rate) {
  const Scratch scratch;
  scratch.write("one.jsonl",
                R"({"format":"cubicheck-trace","version":1,"controller":"external","mss":1000,)"
                R"("initial_window":10})"
                "\n"
                R"({"t":0,"ev":"send","pn":0,"bytes":1000})");
  scratch.write("rate.toml", "parameters.family = 'rate'");
  scratch.write("paced.sh", fmt::format(R"(while read -r line; do case $line in
  *format*) echo '{{"cwnd":10000,"pacing_rate":null,"phase":"STARTUP"}}' ;;
  *) echo '{{"cwnd":10000,"pacing_rate":{},"phase":"probe-rtt"}}' ;;
esac; done)",
                                        rate));
  return scratch.shell(
      "cubicheck replay one.jsonl --profile rate.toml --controller-cmd 'sh paced.sh'");
}

TEST(PacedProcess, ARateIsRefusedAsAWindowIs) {
  EXPECT_EQ(replay_with_rate("1250000.5").status, 0);
  // An unsigned number that has wrapped.
  EXPECT_EQ(replay_with_rate("18446744073709551000").status, 1);
  for (const char* rate : {"-1", "-0.5", "NaN", "1e300", "\"fast\""}) {
    const Output output = replay_with_rate(rate);
    EXPECT_EQ(output.status, 2) << rate;
    EXPECT_THAT(output.err, testing::AllOf(testing::HasSubstr("gave a bad answer"),
                                           testing::HasSubstr("It is saved as")));
  }
}

}  // namespace
}  // namespace cubicheck::test
