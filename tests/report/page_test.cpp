#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>

#include "commands/views/timeline.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

class PageInBrowser : public testing::Test {
 protected:
  void SetUp() override {
    if (scratch.shell("command -v chromium").status != 0) {
      GTEST_SKIP() << "chromium is not installed";
    }
  }

  // What page_probe.js sees of the page that these arguments write.
  nlohmann::json open(std::vector<std::string> arguments, const std::string& flags = {}) {
    arguments.insert(arguments.end(), {"--html", "page.html"});
    scratch.cubicheck(arguments);
    scratch.write("probed.html", read_text(scratch.path("page.html")) + "<script>" +
                                     read_text(source_path("tests/report/page_probe.js")) +
                                     "</script>");
    const Output browser = scratch.shell(
        fmt::format("chromium --headless --disable-gpu --disable-quic --no-first-run "
                    "--disable-background-networking "
                    "--disable-component-update --disable-sync --user-data-dir=profile "
                    "--enable-logging=stderr --window-size=1300,900 {} {} "
                    "--dump-dom \"file://$PWD/probed.html\"",
                    geteuid() == 0 ? "--no-sandbox" : "", flags));
    EXPECT_THAT(browser.err, testing::Not(HasSubstr("CONSOLE")));
    const std::size_t from = browser.out.find("seen:") + 5;
    return nlohmann::json::parse(browser.out.substr(from, browser.out.rfind(":seen") - from));
  }

  Scratch scratch;
};

TEST_F(PageInBrowser, SimulatedSubjectsShareAxesThatZoomTogether) {
  const nlohmann::json seen =
      open({"simulate", "--runs", "10", "--idle-rule", "last-sent", "--against", "last-activity"});

  // A window and a lead for each subject and for the close-up, then the completion times.
  ASSERT_EQ(seen["axes"].size(), 7);
  EXPECT_THAT(seen["labels"].get<std::vector<std::string>>(),
              testing::IsSupersetOf(
                  {"time (s)", "size (kB)", "boundary's lead (ms)", "runs finished (%)"}));
  EXPECT_THAT(seen["notes"][0].get<std::string>(), HasSubstr("Close-up"));
  EXPECT_THAT(seen["hover"].get<std::string>(), HasSubstr("window 2,700 bytes"));
  EXPECT_EQ(seen["axes"][0], seen["axes"][2]);
  EXPECT_GT(seen["zoomed"][0][0], 3e6);
  EXPECT_EQ(seen["zoomed"][0], seen["zoomed"][2]);
  EXPECT_EQ(seen["restored"], seen["axes"]);
  EXPECT_EQ(seen["background"], "rgb(255, 255, 255)");
  EXPECT_EQ(seen["foreign"], 0);
}

TEST_F(PageInBrowser, CompareDrawsEachRuleInTheCounterexamplesWorldAndReadsInTheDark) {
  const nlohmann::json seen = open({"compare", "last-sent", "last-activity", "--property",
                                    "no-future-boundary", "--runs", "500"},
                                   "--force-dark-mode");

  EXPECT_THAT(seen["text"].get<std::string>(),
              HasSubstr("no-future-boundary is violated under last-sent"));
  EXPECT_THAT(seen["text"].get<std::string>(), HasSubstr("last-activity in the same world"));
  EXPECT_EQ(seen["axes"][0], seen["axes"][2]);
  EXPECT_EQ(seen["background"], "rgb(15, 19, 24)");
}

TEST_F(PageInBrowser, ANoteThatLooksLikeMarkupStaysText) {
  const std::string note = "</script><img src=x onerror='window.injected=true'><!--";
  scratch.cubicheck({"simulate", "--runs", "1", "--set", "transfer.size=50kB", "--set",
                     "note=" + note, "--trace", "<img>.jsonl"});
  const nlohmann::json seen = open({"replay", "<img>.jsonl"});

  EXPECT_THAT(seen["text"].get<std::string>(), HasSubstr(note));
  EXPECT_EQ(seen["foreign"], 0);
  EXPECT_EQ(seen["injected"], false);
}

TEST(Page, CheckShowsItsVerdictAndItsCounterexample) {
  const Scratch scratch;
  scratch.cubicheck({"check", "--idle-rule", "last-sent", "--property", "no-future-boundary",
                     "--runs", "500", "--html", "page.html"});

  const std::string page = read_text(scratch.path("page.html"));
  EXPECT_NE(page.find("Verdict for last-sent: violated"), std::string::npos);
  EXPECT_NE(page.find(R"({"samples":[[)"), std::string::npos);
}

TEST(Page, ThinningKeepsTheExtremesAndTheCloseUp) {
  report::Timeline timeline{.close_up = report::Period{5000, 5099}};
  for (std::int64_t i = 0; i < 200'000; ++i) {
    timeline.add({i, i == 77'777 ? 1 : 100 + i % 7});
  }
  const auto count = [&](auto is_wanted) {
    return std::count_if(timeline.samples.begin(), timeline.samples.end(), is_wanted);
  };

  EXPECT_LT(timeline.samples.size(), 24000);
  EXPECT_EQ(count([](const report::Sample& sample) { return sample.cwnd == 1; }), 1);
  EXPECT_EQ(count([](const report::Sample& sample) { return sample.at / 100 == 50; }), 100);
}

TEST(Page, RecoveryLastsFromALossToTheAckOfALaterPacket) {
  report::Timeline timeline;
  commands::TimelineRecorder recorder{timeline};
  Flight flight;
  for (const PacketNumber number : {0, 1}) {
    recorder.on_event(flight.send({}, number, 1_bytes), {.cwnd = 10_bytes});
  }
  const Observation<> reduced{.cwnd = 7_bytes};
  recorder.on_event(flight.lose(10_ms, std::array<PacketNumber, 1>{0}, false), reduced);
  recorder.on_event(flight.ack(10_ms, std::array<PacketNumber, 1>{1}, 10_ms, 10_ms), reduced);
  recorder.on_event(flight.send(11_ms, 2, 1_bytes), reduced);
  recorder.on_event(flight.ack(21_ms, std::array<PacketNumber, 1>{2}, 10_ms, 10_ms), reduced);
  recorder.on_event(flight.send(22_ms, 3, 1_bytes), reduced);

  EXPECT_THAT(timeline.losses, testing::ElementsAre(10000));
  EXPECT_THAT(timeline.recovery, testing::ElementsAre(testing::FieldsAre(10000, 21000)));
}

}  // namespace
}  // namespace cubicheck::test
