#include <gmock/gmock.h>

#include "tests/support/qlog_story.hpp"

namespace cubicheck::test::diagnose_conditions {

using Json = nlohmann::json;
using testing::HasSubstr;

Json diagnosed(const QlogStory& story, int status) {
  const Output output = diagnose_text(story.text());
  EXPECT_EQ(output.status, status) << output.out << output.err;
  return first_connection(output);
}

QlogStory collapsed(QlogStory story = {}) {
  story.collapse();
  return story;
}

TEST(DiagnoseStall, SaysWhenHowLongAndAtWhatCost) {
  QlogStory story = collapsed();
  for (int i = 0; i < 40; ++i) {
    story.log("recovery:congestion_state_updated", {{"new", "congestion_avoidance"}});
    story.log("recovery:congestion_state_updated", {{"new", "recovery"}});
    story.round({1'200, 1'200});
  }
  const Json stall = diagnosed(story, 1)["stall"];
  EXPECT_EQ(stall["last_loss_ms"], 10);
  EXPECT_EQ(stall["duration_ms"], 400);
  EXPECT_EQ(stall["rounds"], 40);
  EXPECT_EQ(stall["state_flips"], 80);
  EXPECT_EQ(stall["flip_period_ms"], 10);
  EXPECT_EQ(stall["bytes_delivered"], 40 * 2'400);
  EXPECT_EQ(stall["bytes_forgone"], 40 * (12'000 - 2'400));
}

TEST(DiagnoseStall, NeedsTwentyRoundsButTheMonitorWarnsSooner) {
  QlogStory story = collapsed();
  story.rounds(19, {1'200, 1'200});
  const Json slow = diagnosed(story, 0);
  EXPECT_EQ(slow["stalled"], false);
  EXPECT_EQ(slow["findings"][0]["property"], "escapes-minimum");
  EXPECT_EQ(diagnose_text(story.text(), "--strict").status, 1);
  EXPECT_EQ(diagnose_text(story.text(), "--strict --rounds 19").status, 0);
  story.round({1'200, 1'200});
  EXPECT_EQ(diagnosed(story, 1)["stalled"], true);
}

TEST(DiagnoseStall, ReachesUpToFourPacketsAndAboveThatIsAFrozenWindow) {
  for (const int packets : {4, 5}) {
    QlogStory story = collapsed();
    story.window(packets * 1'200);
    story.rounds(30, std::vector<int>(static_cast<std::size_t>(packets), 1'200));
    EXPECT_EQ(diagnosed(story, packets == 4 ? 1 : 0)["findings"][0]["property"],
              packets == 4 ? "stall" : "frozen-window");
  }
}

TEST(DiagnoseStall, IsFoundThoughTheConnectionLaterRecoversAndLosesAgain) {
  QlogStory story = stalled_story();
  story.window(24'000);
  story.rounds(3, std::vector<int>(20, 1'200), 1);
  EXPECT_THAT(diagnosed(story, 1)["summary"].get<std::string>(), HasSubstr("until it grew"));
}

TEST(DiagnoseStall, IsFoundWhateverTheLogLeavesOut) {
  for (const QlogStory& stack : {QlogStory{.has_packets = false}, QlogStory{.has_frames = false},
                                 QlogStory{.has_flight = false}, QlogStory{.names_losses = false},
                                 QlogStory{.has_flight = false, .names_losses = false}}) {
    const Json stall = diagnosed(stalled_story(stack), 1)["stall"];
    EXPECT_EQ(stall["rounds"], 30);
    EXPECT_NEAR(stall["bytes_delivered"], 30 * 2'400, 2'400);
  }
}

TEST(DiagnoseStall, IsNotMadeOfFewRoundsByAnRttLoggedInSeconds) {
  for (const int rounds : {10, 30}) {
    QlogStory story;
    story.window(4'800);
    story.log("recovery:metrics_updated", {{"smoothed_rtt", 0.012}, {"bytes_in_flight", 4'800}});
    for (int number = 0; number < 4 * rounds; ++number) {
      story.wait(3);
      story.log("transport:packet_received", Json::object());
      story.log("transport:packet_sent",
                {{"header", {{"packet_number", number}, {"length", 1'200}}}});
      story.log("recovery:metrics_updated", {{"bytes_in_flight", 4'800}});
    }
    diagnosed(story, rounds == 10 ? 0 : 1);
  }
}

TEST(DiagnoseStall, CountsASenderThatWaitsForRoomForAWholePacket) {
  QlogStory waiting = collapsed();
  waiting.window(3'000);
  QlogStory out_of_data = waiting;
  waiting.rounds(30, {1'200, 1'200});
  out_of_data.rounds(30, {1'200, 700});
  EXPECT_EQ(diagnosed(waiting, 1)["condition"], "stalled");
  EXPECT_EQ(diagnosed(out_of_data, 0)["condition"], "application-limited");
}

TEST(DiagnoseStall, IsFoundOnOnePathOfSeveral) {
  QlogStory busy{.envelope = {{"path_id", 0}}};
  busy.window(24'000);
  busy.rounds(31, std::vector<int>(20, 1'200));
  const QlogStory stuck = stalled_story({.envelope = {{"path_id", 1}}});
  QlogStory both;
  std::merge(busy.events.begin(), busy.events.end(), stuck.events.begin(), stuck.events.end(),
             std::back_inserter(both.events),
             [](const Json& a, const Json& b) { return a["time"] < b["time"]; });
  const Json connection = diagnosed(both, 1);
  EXPECT_EQ(connection["stall"]["rounds"], 30);
  EXPECT_EQ(connection["packets_sent"], 620 + 70);
  EXPECT_EQ(connection["max_cwnd"], 24'000);
}

TEST(DiagnoseSmallWindow, MayBeHeldByFlowControl) {
  QlogStory announced = collapsed();
  QlogStory silent = collapsed();
  for (int i = 0; i < 30; ++i) {
    announced.log("transport:packet_sent", {{"frames", {{{"frame_type", "data_blocked"}}}}});
    announced.round({1'200});
    silent.log("transport:packet_received", {{"frames",
                                              {{{"frame_type", "max_stream_data"},
                                                {"stream_id", 3},
                                                {"maximum", silent.bytes_sent + 1'200}}}}});
    silent.round({1'200});
  }
  EXPECT_EQ(diagnosed(announced, 0)["condition"], "flow-control-limited");
  EXPECT_EQ(diagnosed(silent, 0)["condition"], "flow-control-limited");
}

TEST(DiagnoseSmallWindow, MayBeHeldByLossThatIsLoggedOrNot) {
  for (const QlogStory& stack : {QlogStory{}, QlogStory{.names_losses = false},
                                 QlogStory{.has_flight = false, .names_losses = false}}) {
    QlogStory story = collapsed(stack);
    for (int i = 0; i < 10; ++i) {
      story.round({1'200, 1'200}, 1);
      story.rounds(5, {1'200, 1'200});
    }
    EXPECT_EQ(diagnosed(story, 0)["condition"], "still-losing");
  }
}

TEST(DiagnoseSmallWindow, MayBeHeldByEcnMarksOrOnPurposeByBbr) {
  QlogStory marked = collapsed();
  for (int i = 1; i <= 40; ++i) {
    marked.round({1'200, 1'200}, 0, {{"ce", i}});
  }
  marked.window(1'200);
  EXPECT_EQ(diagnosed(marked, 0)["condition"], "still-losing");

  QlogStory probing = collapsed();
  probing.window(4'800);
  probing.log("recovery:congestion_state_updated", {{"new", "PROBE_RTT"}});
  probing.rounds(25, std::vector<int>(4, 1'200));
  EXPECT_EQ(diagnosed(probing, 0)["stalled"], false);
}

TEST(DiagnoseSmallWindow, IsNoStallWhenNothingComesBack) {
  QlogStory story = collapsed();
  story.log("recovery:metrics_updated", {{"bytes_in_flight", 2'400}});
  story.wait(5'000);
  story.log("recovery:metrics_updated", {{"pto_count", 6}});
  EXPECT_EQ(diagnosed(story, 0)["condition"], "still-losing");
}

TEST(DiagnoseSmallWindow, BelowTwoPacketsIsAnError) {
  QlogStory story = collapsed();
  story.window(1'200);
  EXPECT_EQ(diagnosed(story, 1)["findings"][0]["property"], "minimum-window");
}

TEST(DiagnoseInconclusive, WithNoMetricsOrNoWayToSeeTheFlight) {
  QlogStory blind;
  blind.rounds(30, {1'200, 1'200});
  const Json connection = diagnosed(blind, 3);
  EXPECT_THAT(connection["summary"].get<std::string>(), HasSubstr("no congestion metrics"));
  EXPECT_TRUE(connection["min_cwnd"].is_null());
  EXPECT_EQ(diagnosed(stalled_story({.has_frames = false, .has_flight = false}), 3)["stalled"],
            false);
}

TEST(DiagnoseFolder, RanksTheWorstFirstAndGoesOnPastAnUnreadableFile) {
  const Scratch scratch;
  QlogStory fine;
  fine.window(12'000);
  fine.round(std::vector<int>(10, 1'200));
  QlogStory longer = stalled_story();
  longer.rounds(30, {1'200, 1'200});
  scratch.write("logs/a.sqlog", fine.text());
  scratch.write("logs/b.sqlog", "garbage");
  scratch.write("logs/notes.txt", "not a log");
  EXPECT_EQ(scratch.cubicheck({"diagnose", "logs"}).status, 2);

  scratch.write("logs/c.sqlog", stalled_story().text());
  scratch.write("logs/deeper/<d>'s", longer.text());
  const Output output =
      scratch.cubicheck({"diagnose", "logs", "--junit", "j.xml", "--html", "p.html"});
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(
      output.out,
      testing::ContainsRegex(
          "<d>'s\nstalled[^\n]*c.sqlog\nhealthy[^\n]*a.sqlog\nunreadable[^\n]*b.sqlog\n\n"));
  EXPECT_THAT(output.err, HasSubstr("logs/b.sqlog:1: not a qlog"));
  for (const std::string file : {"j.xml", "p.html"}) {
    const std::string written = read_text(scratch.path(file));
    EXPECT_THAT(written, HasSubstr("cubicheck diagnose logs/c.sqlog"));
    EXPECT_THAT(written, HasSubstr("&#60;d&#62;"));
    EXPECT_THAT(written, testing::Not(HasSubstr("<d>")));
  }
  const Json last = scratch.cubicheck({"diagnose", "logs", "--json"}).json()["connections"][2];
  EXPECT_THAT(scratch.shell(last["findings"][0]["reproduce"]).out, HasSubstr("60 rounds"));
}

TEST(DiagnoseOutputs, NeverReplaceTheLogAndSayWhenThereIsNoTrace) {
  EXPECT_THAT(diagnose_text(stalled_story().text(), "--html log").err,
              HasSubstr("would replace an input"));
  const Output output = diagnose_text(stalled_story({.has_frames = false}).text(), "--trace t");
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("ACK ranges"));
}

}  // namespace cubicheck::test::diagnose_conditions
