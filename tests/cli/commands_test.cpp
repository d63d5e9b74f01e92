#include <fmt/core.h>
#include <gmock/gmock.h>

#include "commands/counterexamples.hpp"
#include "formats/corpus.hpp"
#include "formats/trace_file.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const std::string recorded_spiral =
    source_path("corpus/quiche/collapse-pingpong-28us-last-sent.jsonl");

TEST(Corpus, EachCounterexampleBreaksItsRuleAndNotTheFix) {
  const Scratch scratch;
  const std::vector<std::string> paths =
      formats::traces_under(source_path("corpus/counterexamples"));
  ASSERT_GE(paths.size(), 10);
  for (const std::string& path : paths) {
    const std::string property = formats::read_trace_file(path).property;
    const Output broken = scratch.cubicheck({"replay", path, "--strict", "--json"});
    EXPECT_EQ(broken.status, 1) << path;
    EXPECT_EQ(broken.result(property).at("status"), "violated") << path;
    EXPECT_EQ(broken.json().at("mismatches"), 0) << path;
    EXPECT_EQ(scratch.cubicheck({"replay", path, "--idle-rule", "last-activity"}).status, 0)
        << path;
    EXPECT_EQ(scratch
                  .cubicheck({"replay", path, "--strict", "--property", property, "--idle-rule",
                              "last-event", "--shift-all-origins"})
                  .status,
              0)
        << path;
  }
}

TEST(CompareCommand, ShowsTheSpiralBesideTheProofOfItsFix) {
  const Output output = Scratch{}.cubicheck(
      {"compare", "last-sent", "last-activity", "--runs", "3000", "--property", "escapes-minimum"});
  EXPECT_EQ(output.status, 0);
  EXPECT_THAT(output.out, ::testing::ContainsRegex("escapes-minimum +violated R?L?Z +proved Z"));
  EXPECT_THAT(output.out, HasSubstr("this round repeats"));
  EXPECT_THAT(output.out, Not(HasSubstr("\x1b")));
  EXPECT_EQ(output.err, "");
}

TEST(CheckCommand, TheFixPassesTheGateUnlessWarningsCount) {
  const Scratch scratch;
  const Output output = scratch.cubicheck({"check", "--runs", "2000", "--json"});
  EXPECT_EQ(output.status, 0);
  EXPECT_EQ(output.json().at("version"), 1);
  EXPECT_EQ(output.json().at("verdict"), "holds");
  EXPECT_EQ(output.result("no-future-boundary", "z3").at("status"), "proved");
  EXPECT_EQ(output.result("no-future-boundary", "rapidcheck").at("status"), "nothing-found");
  EXPECT_EQ(scratch
                .cubicheck({"check", "--runs", "10", "--strict", "--property",
                            "no-future-boundary-any-loss"})
                .status,
            1);
}

TEST(CheckCommand, AFailurePrintsTheCommandThatReproducesIt) {
  const Scratch scratch;
  const Output output =
      scratch.cubicheck({"check", "--json", "--junit", "j.xml", "--property", "no-future-boundary",
                         "--idle-rule", "now + 1", "--out", "it's <here>"});
  EXPECT_EQ(output.status, 1);
  EXPECT_EQ(scratch.shell(output.result("no-future-boundary").at("reproduce")).status, 1);
  const std::string xml = read_text(scratch.path("j.xml"));
  EXPECT_THAT(xml, HasSubstr("<failure message="));
  EXPECT_THAT(xml, Not(HasSubstr("<here>")));
}

TEST(CheckCommand, ReplaysSavedCounterexamplesFirst) {
  const auto saved_result = [](const std::string& rule) {
    return Scratch{}
        .cubicheck({"check", "--json", "--runs", "1", "--property", "escapes-minimum",
                    "--idle-rule", rule, "--corpus", source_path("corpus/counterexamples")})
        .result("escapes-minimum", "replay");
  };
  EXPECT_EQ(saved_result("last-sent").at("status"), "violated");
  EXPECT_TRUE(saved_result("last-activity").is_null());
}

TEST(ReplayCommand, ExplainsARecordedStallFromItsOwnFigures) {
  const Output output = Scratch{}.cubicheck({"replay", recorded_spiral, "--json"});
  EXPECT_EQ(output.status, 1);
  const nlohmann::json result = output.result("escapes-minimum");
  EXPECT_THAT(result.at("explanation"),
              HasSubstr("packet 33 at 74.588 ms moves the recovery start by 15.722 ms"));
  EXPECT_THAT(result.at("explanation"), HasSubstr("idle for 0 ms"));
  // The lead of 15,694 us shrinks by 28 us a round.
  EXPECT_NEAR(result.at("stall").at("rounds").get<double>(), 15'694.0 / 28, 4);
}

TEST(ReplayCommand, AMismatchNamesItsLine) {
  const Scratch scratch;
  const Output output =
      scratch.shell(fmt::format("sed '5s/9450/9451/' '{}' >t.jsonl && cubicheck replay t.jsonl",
                                source_path("corpus/quiche/timer-loss-overshoot.jsonl").string()));
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.out,
              HasSubstr("t.jsonl:5: mismatch: cwnd is 9450, but the trace expects 9451"));
}

TEST(MinimizeCommand, ShrinksARecordingThatHasNoSchedule) {
  const Scratch scratch;
  const Output output =
      scratch.cubicheck({"minimize", recorded_spiral, "-o", "small.jsonl", "--json"});
  EXPECT_EQ(output.status, 0);
  EXPECT_LE(output.result("escapes-minimum").at("stall").at("lead_in_events"), 60);
  EXPECT_EQ(scratch.cubicheck({"replay", "small.jsonl"}).status, 1);
  EXPECT_EQ(scratch.cubicheck({"replay", "small.jsonl", "--idle-rule", "last-activity"}).status, 0);
}

TEST(MinimizeCommand, NeverReplacesADifferentCounterexample) {
  const Scratch scratch;
  EXPECT_EQ(scratch.cubicheck({"minimize", recorded_spiral, "-o", "small.jsonl"}).status, 0);
  const std::string first = read_text(scratch.path("small.jsonl"));
  EXPECT_EQ(scratch.cubicheck({"minimize", recorded_spiral, "-o", "small.jsonl"}).status, 0);
  EXPECT_EQ(scratch
                .cubicheck({"minimize", recorded_spiral, "-o", "small.jsonl", "--property",
                            "no-future-boundary-any-loss"})
                .status,
            2);
  EXPECT_EQ(read_text(scratch.path("small.jsonl")), first);
}

TEST(CounterexampleStore, AnEditedFileIsLeftAlone) {
  const Scratch scratch;
  const Trace trace = formats::read_trace_file(recorded_spiral);
  const std::string path = commands::save_trace(scratch.path(), trace);
  EXPECT_EQ(commands::save_trace(scratch.path(), trace), path);
  scratch.write(path, "mine");
  EXPECT_NE(commands::save_trace(scratch.path(), trace), path);
  EXPECT_EQ(read_text(path), "mine");
}

TEST(Usage, BadInputExitsWithTwoAndTheCause) {
  const Scratch scratch;
  scratch.write("file", "");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "name a command"},
      {{"check", "--idle-rule", "last-snet"}, "last-sent-clamped, last-activity"},
      {{"prove", "--idle-rule", "now + * 2"}, "  now + * 2\n        ^"},
      {{"check", "--property", "nope"}, "escapes-minimum"},
      {{"fuzz", "--time", "soon"}, "--time"},
      {{"fuzz", "--seed", "-1"}, "--seed"},
      {{"check", "--out", "file/below"}, "file/below: cannot write"},
      {{"prove", "--junit", "missing/j.xml"}, "missing/j.xml: cannot write"},
      {{"replay", "absent.jsonl"}, "absent.jsonl: cannot read"},
      {{"replay", "."}, "Is a directory"},
      {{"minimize", source_path("corpus/quiche/timer-loss-overshoot.jsonl"), "-o", "x",
        "--property", "minimum-window"},
       "nothing to minimize"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Output output = scratch.cubicheck(arguments);
    EXPECT_EQ(output.status, 2) << cause;
    EXPECT_THAT(output.err, HasSubstr(cause));
    EXPECT_EQ(output.out, "");
  }
}

TEST(Usage, ATerminalGetsProgressAndColourUnlessItDeclines) {
  const Scratch scratch;
  const std::string command =
      "script -qec 'cubicheck fuzz --runs 200 --property minimum-window' /dev/null";
  const Output coloured = scratch.shell("NO_COLOR= " + command);
  EXPECT_THAT(coloured.out, HasSubstr("\rlast-activity: rapidcheck:"));
  EXPECT_THAT(coloured.out, HasSubstr("\x1b["));
  EXPECT_THAT(scratch.shell("NO_COLOR=1 " + command).out, Not(HasSubstr("\x1b[")));
}

}  // namespace
}  // namespace cubicheck::test
