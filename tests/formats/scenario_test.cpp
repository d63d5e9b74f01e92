#include "formats/scenario.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "tests/support/program.hpp"

namespace cubicheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string scenario_complaint(const std::string& text, const std::vector<std::string>& sets = {},
                               const std::vector<std::string>& sweeps = {}) {
  try {
    return fmt::format("{} points",
                       formats::parse_sweep(text, "s.toml", sets, sweeps).points.size());
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(ScenarioFile, ReadsUnitsAsPeopleTypeThem) {
  const auto set = [](const std::string& text) {
    return formats::parse_scenario("", "", {{"--set", text}});
  };

  EXPECT_EQ(set("path.rtt=10ms").path.rtt, 10_ms);
  EXPECT_EQ(set("path.rtt = \"0.25 S\"").path.rtt, 250_ms);
  EXPECT_EQ(set("sender.spacing=28\u00B5s").sender.spacing, 28_us);
  EXPECT_EQ(set("transfer.size=10 MB").transfer.size, 10'000'000_bytes);
  EXPECT_EQ(set("transfer.size=1.5kib").transfer.size, 1'536_bytes);
  EXPECT_EQ(set("path.queue=40 packets").path.queue_packets, 40);
  EXPECT_EQ(set("path.rate=100 Mbit/s").path.bits_per_second, 100e6);
  EXPECT_EQ(set("path.rate=1Gbps").path.bits_per_second, 1e9);
  EXPECT_EQ(set("path.rate=2 Mb/s").path.bits_per_second, 2e6);
  EXPECT_EQ(set("path.rate=2 MB/s").path.bits_per_second, 16e6);
  EXPECT_EQ(set("loss.rate=30%").loss.at(0).rate, 0.3);
  EXPECT_EQ(set("loss.rate=0.3").loss.at(0).rate, 0.3);
}

TEST(ScenarioFile, TakesAByteOrderMarkCrlfAndCapitals) {
  const Scenario scenario = formats::parse_scenario(
      "\xEF\xBB\xBF[Path]\r\n\r\nRTT = \"7MS\"\r\n[LOSS]\r\nDirection = \"Both\"\r\n", "s.toml");

  EXPECT_EQ(scenario.path.rtt, 7_ms);
  EXPECT_EQ(scenario.loss.at(0).direction, Direction::both);
}

TEST(ScenarioFile, AnUnknownKeyNamesItsLineAndTheNearestKey) {
  EXPECT_EQ(scenario_complaint("[path]\n\njiter = \"1ms\""),
            R"(s.toml:3: unknown key "path.jiter"; the nearest is "path.jitter")");
  EXPECT_THAT(scenario_complaint("[sender]\nrtt = \"1ms\""), HasSubstr(R"(nearest is "path.rtt")"));
  EXPECT_THAT(scenario_complaint("[[loss]]\n[[loss]]\nuntill = \"1s\""),
              AllOf(HasSubstr("s.toml:3"), HasSubstr(R"(nearest is "loss.until")")));
  EXPECT_THAT(scenario_complaint("", {"spacing=1us"}),
              AllOf(HasSubstr("--set spacing=1us"), HasSubstr("sender.spacing")));
}

TEST(ScenarioFile, ABadOrAmbiguousValueNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[path]\nrtt = 10", "is not a duration"},
      {"[path]\nrtt = 10ms", "goes in quotes"},
      {"[path]\nrtt = \"-1ms\"", "is not a duration"},
      {"[path]\nrtt = \"1e300s\"", "whole number of microseconds"},
      {"[path]\nrtt = [1]", "is a list"},
      {"[path]\nqueue = 100", "is not a size"},
      {"[path]\nrate = \"0 Mbit/s\"", "from 1 kbit/s"},
      {"[transfer]\nsize = \"10 Mb\"", "write MB"},
      {"[transfer]\nsize = \"1,5 MB\"", "is not a size"},
      {"[[loss]]\nrate = 30", "is not a share"},
      {"[[loss]]\nrate = nan", "is not a share"},
      {"[[loss]]\nuntil = \"1s\"\nfrom = \"2s\"", "before the phase's start"},
      {"[[loss]]\nburst = 2\nrate = \"90%\"", "at least 9 packets"},
      {"[[loss]]\nevery = 2\nrate = \"9%\"", "exclude each other"},
      {"[application]\npause = \"1s\"", "needs application.burst"},
      {"[sender]\nprr = true\nPRR = false", "set twice"},
      {"added = 1\nversion = 2", "reads version 1"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(scenario_complaint(text), AllOf(HasSubstr("s.toml:2: "), HasSubstr(cause))) << text;
  }
}

TEST(ScenarioFile, SettingsOverrideTheFileAndNumberItsPhases) {
  const Scenario scenario =
      formats::parse_scenario("[[loss]]\nrate = 0.1\n[[loss]]\nrate = 0.2", "s.toml",
                              {{"--set", "loss.2.rate=5%"}, {"--set", "loss.3.every=7"}});

  ASSERT_EQ(scenario.loss.size(), 3);
  EXPECT_EQ(scenario.loss[0].rate, 0.1);
  EXPECT_EQ(scenario.loss[1].rate, 0.05);
  EXPECT_EQ(scenario.loss[2].every, 7);
  EXPECT_THAT(scenario_complaint("", {"loss.2.rate=1%"}), HasSubstr("names no loss phase"));
  EXPECT_THAT(scenario_complaint("", {"path.rtt"}), HasSubstr("write KEY=VALUE"));
}

TEST(ScenarioFile, SweepsGiveEveryCombination) {
  const formats::Sweep sweep = formats::parse_sweep(
      "", "", {"path.rtt=1s"}, {"path.rtt=1ms, 2ms", "sender.mss=500,600,700"});

  ASSERT_EQ(sweep.points.size(), 6);
  EXPECT_THAT(sweep.points[4].values, testing::ElementsAre("2ms", "600"));
  EXPECT_EQ(sweep.points[4].scenario.path.rtt, 2_ms);
  EXPECT_EQ(sweep.points[4].scenario.sender.mss, 600_bytes);
  EXPECT_THAT(scenario_complaint("", {}, {"path.rtt=1ms", "PATH.RTT=2ms"}),
              HasSubstr("swept already"));
}

TEST(ScenarioFile, InputPastALimitIsRefused) {
  EXPECT_THAT(scenario_complaint(std::string(formats::max_scenario_bytes + 1, '\n')),
              HasSubstr("32 KiB"));
  EXPECT_THAT(scenario_complaint("", {}, {"note=" + std::string(formats::max_sweep_points, ',')}),
              HasSubstr("1000 points"));
}

TEST(ScenarioFile, TheCorpusIsBuiltIn) {
  int files = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator{test::source_path("corpus/scenarios")}) {
    ++files;
    EXPECT_EQ(formats::built_in_scenario_text(entry.path().stem()), test::read_text(entry.path()));
    EXPECT_EQ(scenario_complaint(formats::scenario_text(entry.path())), "1 points");
  }
  EXPECT_GE(files, 5);
}

}  // namespace
}  // namespace cubicheck
