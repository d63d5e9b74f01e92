#include <gmock/gmock.h>

#include <random>
#include <set>
#include <sstream>

#include "base/errors.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/bottleneck_worlds.hpp"
#include "network/sender.hpp"

namespace cubicheck {
namespace {

// Keeps one window and one rate, and a record of the run.
class SteadyPacer final : public Controller, public Listener {
 public:
  SteadyPacer(std::int64_t window_packets, std::int64_t rate)
      : seen_{.cwnd = 1'000_bytes * window_packets, .pacing_rate = {true, rate}} {}

  void run(Schedule schedule) {
    schedule.connection = {1'000_bytes, 10'000_bytes};
    schedule.max_events = 100'000;
    Sender{*this, *this}.run(schedule, 0);
  }

  // The packets that events of this kind name, from `from` until just before `until`.
  [[nodiscard]] double packets(EventKind kind, Time from, Time until) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < history_.size(); ++i) {
      const Event event = history_.event(i);
      count +=
          event.kind == kind && event.now >= from && event.now < until ? event.packets.size() : 0;
    }
    return static_cast<double>(count);
  }

  [[nodiscard]] Event first(EventKind kind, Time from) const {
    std::size_t i = 0;
    while (i + 1 < history_.size() &&
           (history_.event(i).kind != kind || history_.event(i).now < from)) {
      ++i;
    }
    return history_.event(i);
  }

 private:
  const Observation<>& start(const Connection<>& /*connection*/) override { return seen_; }
  const Observation<>& on(const Event& /*event*/) override { return seen_; }
  [[nodiscard]] Features features() const override {
    return feature::pacing_rate | feature::sender_state;
  }
  bool on_event(const Event& event, const Observation<>& seen) override {
    history_.append(event, seen);
    return true;
  }

  Observation<> seen_;
  History history_;
};

Schedule through(std::vector<PathStage> stages) {
  return {.bottleneck = {.stages = std::move(stages), .queue = 20'000_bytes}};
}

TEST(Pacing, BothSendersObeyTheRateEvenAtSeveralPacketsAMicrosecond) {
  for (const Schedule& world :
       {Schedule{.steps = {{.packets = 20'000}}}, through({{5_ms, 10'000'000'000, 1_ms}})}) {
    for (const std::int64_t rate : {7'000'000LL, 2'500'000'000LL}) {
      SteadyPacer pacer{100'000, rate};
      pacer.run(world);
      EXPECT_NEAR(pacer.packets(EventKind::send, 2_ms, 4_ms), static_cast<double>(rate) / 500'000,
                  1);
    }
  }
}

TEST(Bottleneck, EachStageHasItsOwnRateRttAndLoss) {
  SteadyPacer pacer{200, 1'000'000};
  pacer.run(through({{1_s, 500'000, 10_ms},
                     {1_s, 2'000'000, 40_ms},
                     {1_s, 2'000'000, 40_ms, 300},
                     {1_s, 2'000'000, 40_ms, 0, 200'000}}));
  EXPECT_NEAR(pacer.packets(EventKind::ack, 500_ms, 1_s), 250, 2);
  EXPECT_NEAR(pacer.packets(EventKind::ack, 1'500_ms, 2_s), 500, 2);
  EXPECT_EQ(pacer.first(EventKind::ack, 1'500_ms).latest_rtt, 40'500_us);
  EXPECT_NEAR(pacer.packets(EventKind::ack, 2'500_ms, 3_s), 350, 30);
  EXPECT_NEAR(pacer.packets(EventKind::ack, 3'500_ms, 4_s), 100, 2);
}

TEST(Bottleneck, TheApplicationPausesAndTricklesWithItsStagesAndSaysSo) {
  SteadyPacer pacer{200, 1'000'000};
  pacer.run(through({{.lasts = 1_s},
                     {.lasts = 2_s, .pause = 2_s},
                     {.lasts = 1_s, .pause = 300_ms, .burst = 2'000_bytes},
                     {.lasts = 1_s}}));
  EXPECT_EQ(pacer.packets(EventKind::send, 1'002_ms, 3_s), 0);
  EXPECT_EQ(pacer.packets(EventKind::send, 3_s, 4_s), 8);
  EXPECT_NEAR(pacer.packets(EventKind::send, 4_s, 5_s), 1'000, 1);
  EXPECT_EQ(pacer.first(EventKind::send, 3_s).more.supply, Particulars::Supply::ran_out);
  EXPECT_EQ(pacer.first(EventKind::send, 4'500_ms).more.supply, Particulars::Supply::kept_up);
}

TEST(Bottleneck, WorldsSpanAllPathsAndEachSurvivesATraceHeader) {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): tests are seeded
  std::set<std::string> seen;
  for (std::size_t i = 0; i < 500; ++i) {
    std::vector<std::uint8_t> bytes(i % 60);
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<std::uint8_t>(random()); });
    const Schedule world = fuzz::bottleneck_world(bytes);
    std::istringstream header{
        formats::header_line({.connection = world.connection, .schedule = world})};
    const Schedule read = formats::read_trace(header, "header").schedule.value_or(Schedule{});
    ASSERT_EQ(read.bottleneck, world.bottleneck);
    ASSERT_EQ(read.connection.seed, world.connection.seed);
    ASSERT_TRUE(world.bottleneck.stages.back().is_calm());
    for (const PathStage& stage : world.bottleneck.stages) {
      seen.insert({stage.rtt < 1_ms ? "short" : "", stage.rtt > 500_ms ? "long" : "",
                   stage.loss > 0 ? "loss" : "", stage.policer > 0 ? "policer" : "",
                   stage.burst > Bytes{} ? "trickle" : "", stage.pause > 10_s ? "pause" : ""});
    }
  }
  EXPECT_THAT(seen,
              testing::IsSupersetOf({"short", "long", "loss", "policer", "trickle", "pause"}));
}

TEST(Bottleneck, AHeaderWithAnImpossibleOneIsRefused) {
  for (const std::string stages : {"[]", R"([{"rate":0}])", R"([{"loss":1001}])", "[7]"}) {
    std::istringstream header{
        R"({"format":"cubicheck-trace","version":2,"controller":"external","mss":1000,)"
        R"("initial_window":10,"bottleneck":{"stages":)" +
        stages + "}}"};
    EXPECT_THROW(static_cast<void>(formats::read_trace(header, "header")), InputError) << stages;
  }
}

}  // namespace
}  // namespace cubicheck
