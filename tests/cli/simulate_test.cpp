#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

TEST(Simulate, TheIncidentStallsTheOldRuleAtTheMinimumWindow) {
  const Output output = Scratch{}.cubicheck({"simulate", "--idle-rule", "last-sent", "--json"});
  const nlohmann::json json = output.json();

  EXPECT_EQ(output.status, 1);
  EXPECT_EQ(json["runs"], 100);
  EXPECT_GE(json["timed_out"], 30);
  EXPECT_GE(json["completed"], 20);
  const nlohmann::json stall = json["rows"][0]["stall"];
  EXPECT_EQ(stall["cwnd"], 2700);
  EXPECT_GT(stall["rounds"], 400);
  EXPECT_NEAR(stall["flips"].get<double>() / stall["rounds"].get<double>(), 1, 0.02);
}

TEST(Simulate, TheFixAndRenoAlwaysFinishTheIncident) {
  const Output output = Scratch{}.cubicheck({"simulate", "--against", "reno", "--json"});
  const nlohmann::json rows = output.json()["rows"];

  EXPECT_EQ(output.status, 0);
  ASSERT_EQ(rows.size(), 2);
  for (const nlohmann::json& row : rows) {
    EXPECT_EQ(row["completed"], 100);
    EXPECT_NEAR(row["median_seconds"].get<double>(), 4, 1);
  }
}

TEST(Simulate, TheSeedDecidesTheResultAndTheThreadsDoNot) {
  const auto run = [](const std::string& seed, const std::string& jobs) {
    return Scratch{}
        .cubicheck({"simulate", "--idle-rule", "last-sent", "--runs", "20", "--seed", seed,
                    "--jobs", jobs, "--json"})
        .json()["rows"];
  };
  EXPECT_EQ(run("5", "1"), run("5", "7"));
  EXPECT_NE(run("5", "1"), run("6", "1"));
}

TEST(Simulate, ATimeoutAloneFailsTheRun) {
  const Scratch scratch;
  const Output output = scratch.cubicheck(
      {"simulate", "--runs", "2", "--set", "transfer.timeout=1s", "--json", "--junit", "j.xml"});

  EXPECT_EQ(output.status, 1);
  EXPECT_EQ(output.json()["timed_out"], 2);
  EXPECT_TRUE(output.json()["median_seconds"].is_null());
  EXPECT_THAT(read_text(scratch.path("j.xml")), HasSubstr("<failure message=\"2 of 2 timed out"));
}

TEST(Simulate, ASweepIsATableAndCsv) {
  const Scratch scratch;
  const Output output =
      scratch.cubicheck({"simulate", "--runs", "2", "--against", "max(now, last_ack)", "--sweep",
                         "loss.rate=0%,1%", "--sweep", "path.rtt=5ms,8ms", "--csv", "t.csv"});
  const std::string csv = read_text(scratch.path("t.csv"));

  EXPECT_THAT(output.out, testing::ContainsRegex("1% +8ms +last-activity +2 +0"));
  EXPECT_THAT(csv, testing::StartsWith("loss.rate,path.rtt,subject,runs,completed,timed_out,"));
  EXPECT_THAT(csv, HasSubstr("\n1%,8ms,\"max(now, last_ack)\",2,2,0,"));
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 9);
}

TEST(Simulate, TheTerminalGetsAPlotOfTheWindow) {
  const Output output =
      Scratch{}.cubicheck({"simulate", "--idle-rule", "last-sent", "--runs", "10"});

  EXPECT_THAT(output.out, HasSubstr("stayed at 2700 bytes"));
  EXPECT_THAT(output.out, testing::ContainsRegex("[._]{30}.*#\n +0 \\+x[-x]{20}-{40}"));
}

TEST(Simulate, AStalledRunReplaysAndShrinksToAScreenful) {
  for (const char* seed : {"1", "2", "3"}) {
    const Scratch scratch;
    scratch.cubicheck({"simulate", "--idle-rule", "last-sent", "--runs", "10", "--seed", seed,
                       "--trace", "run.jsonl"});
    const Output replayed = scratch.cubicheck({"replay", "run.jsonl", "--json"});
    const Output shrunk = scratch.cubicheck({"minimize", "run.jsonl", "-o", "small.jsonl"});

    EXPECT_GT(replayed.json()["events"], 1'000);
    EXPECT_EQ(replayed.json()["mismatches"], 0);
    EXPECT_THAT(shrunk.out, HasSubstr("escapes-minimum is violated"));
    EXPECT_LE(std::count(shrunk.out.begin(), shrunk.out.end(), '\n'), 50);
    EXPECT_EQ(scratch.cubicheck({"replay", "small.jsonl"}).status, 1);
  }
}

TEST(Simulate, ALongIdleInflatesTheWindowWithoutAnIdleRuleAndTheSavedRunShowsIt) {
  const Scratch scratch;
  const auto result = [&](const std::string& rule) {
    return scratch
        .cubicheck({"simulate", "long-idle", "--runs", "3", "--idle-rule", rule, "--no-rollback",
                    "--property", "no-idle-inflation", "--out", "found", "--json"})
        .json()["rows"][0]["results"][0];
  };
  const nlohmann::json without_rule = result("none");

  EXPECT_EQ(result("last-activity")["status"], "nothing-found");
  ASSERT_EQ(without_rule["status"], "violated");
  EXPECT_EQ(scratch.cubicheck({"replay", without_rule["counterexample"], "--json"})
                .result("no-idle-inflation")["status"],
            "violated");
}

TEST(Simulate, TheFixPassesEveryOtherScenario) {
  for (const char* name : {"long-idle", "bursty-application", "satellite", "shallow-buffer"}) {
    const Output output = Scratch{}.cubicheck({"simulate", name, "--runs", "5"});
    EXPECT_EQ(output.status, 0) << output.out << output.err;
  }
}

TEST(Simulate, DrivesAUsersController) {
  const Output output = Scratch{}.cubicheck(
      {"simulate", "--runs", "2", "--set", "transfer.size=30kB", "--set", "loss.rate=0", "--json",
       "--controller-cmd", R"(while read -r line; do echo '{"cwnd":2700}'; done)", "--rounds",
       "3"});

  EXPECT_EQ(output.json()["completed"], 2);
  EXPECT_EQ(output.json()["mean_window_packets"], 2);
  EXPECT_EQ(output.json()["stalled"], 2);
}

TEST(Simulate, SavesARunAsQlog) {
  const Scratch scratch;
  scratch.cubicheck(
      {"simulate", "--runs", "1", "--set", "transfer.size=50kB", "--qlog", "run.sqlog"});
  EXPECT_THAT(read_text(scratch.path("run.sqlog")), HasSubstr("packet_lost"));
}

TEST(Simulate, BadInputIsRefusedBeforeAnyRun) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"simulate", "/dev/null"}, "the file is empty"},
      {{"simulate", "absent.toml"}, "absent.toml: no such file"},
      {{"simulate", "--runs", "2", "--show", "3"}, "the last run is 2"},
      {{"simulate", "--html", "no/such/page.html"}, "no/such"},
      {{"simulate", "--sweep", "path.rtt=1ms,2ms", "--trace", "t.jsonl"}, "save one run"},
      {{"simulate", "--sweep", "path.rtt=1ms,2ms", "--runs", "1000000"}, "runs at most"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Output output = Scratch{}.cubicheck(arguments);
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr(cause));
    EXPECT_EQ(output.out, "");
  }
}

}  // namespace
}  // namespace cubicheck::test
