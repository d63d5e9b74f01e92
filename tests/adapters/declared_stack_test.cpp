#include "adapters/external.hpp"
#include "adapters/recovery_packet.hpp"
#include "base/errors.hpp"
#include "tests/adapters/external.hpp"

// What real stacks do, and could otherwise not declare.
namespace cubicheck::test {
namespace {

using testing::HasSubstr;

class DeclaredStack : public testing::Test {
 protected:
  // declared_reno.c, built with `flags`, under a profile with these lines of [world].
  Output run(const std::string& command, const std::vector<std::string>& flags,
             const std::string& world = {}) {
    scratch_.write("p.toml", "version = 1\n[parameters]\nfamily = \"newreno\"\n[world]\n" + world);
    std::string words = "cubicheck " + command + " --profile p.toml --controller-src '" +
                        source_path("tests/adapters/declared_reno.c").string() + "'";
    for (const std::string& flag : flags) {
      words += " '--compile-flag=" + flag + "'";
    }
    return scratch_.shell(words);
  }

  const std::string search_ = "fuzz --engine rapidcheck --runs 1500 --json";
  Scratch scratch_;
};

TEST_F(DeclaredStack, DrawsNoFindingWhetherOrNotItsSenderPassesTheWindow) {
  for (const char* world : {"", "may_pass_window = true"}) {
    const Output output = run(search_, {"-DMORE_FEATURES=CUBICHECK_SHOWS_PACING_RATE"}, world);
    EXPECT_THAT(output.json()["findings"], testing::IsEmpty()) << world;
    for (const char* judged :
         {"persistent-collapse", "no-future-boundary", "pacing-rate-is-sane"}) {
      EXPECT_EQ(output.result(judged)["status"], "nothing-found") << judged;
    }
  }
}

TEST_F(DeclaredStack, ARecoveryPacketThatIsYetToBeSentIsInTheFuture) {
  const Output output = run(search_ + " --property no-future-boundary",
                            {"-DBOUNDARY=r->largest_sent + 1"}, "may_pass_window = true");
  ASSERT_EQ(output.status, 1) << output.out << output.err;
  const std::string saved = output.result("no-future-boundary")["counterexample"];
  EXPECT_TRUE(formats::read_trace_file(scratch_.path(saved)).connection.may_pass_window);
}

TEST_F(DeclaredStack, IsNeverGivenASmallerPacketSizeIfItsOwnOnlyGrows) {
  const std::vector<std::string> flags{"-DMORE_FEATURES=CUBICHECK_TAKES_MSS", "-DMSS_ONLY_GROWS"};
  const std::string search = search_ + " --property minimum-window";
  EXPECT_THAT(run(search, flags).err, HasSubstr("signal 6"));
  EXPECT_EQ(run(search, flags, "mss_only_grows = true").status, 0);
  EXPECT_THAT(run(search, flags, "mss_only_grows = 1").err,
              HasSubstr("p.toml:5: \"mss_only_grows\" must be true or false"));
}

TEST_F(DeclaredStack, ItsWorldReachesTheSimulatorAndTheReport) {
  const Output output = run("simulate --json --runs 1 --set transfer.size=50kB --trace run.jsonl",
                            {}, "may_pass_window = true");
  EXPECT_EQ(output.json()["world"]["may_pass_window"], true);
  EXPECT_TRUE(formats::read_trace_file(scratch_.path("run.jsonl")).connection.may_pass_window);
}

TEST(RecoveryPacket, BecomesTheTimeThatPartsTheSamePackets) {
  adapters::RecoveryPacket boundary;
  boundary.start({});
  Flight flight;
  boundary.note(flight.send(1_ms, 0, 1_bytes));
  boundary.note(flight.send(2_ms, 1, 1_bytes));
  boundary.note(flight.lose(9_ms, std::array<PacketNumber, 1>{0}, true));
  EXPECT_FALSE(boundary.as_time(std::nullopt).is_set);
  EXPECT_EQ(boundary.as_time(1).value, 9_ms);
  EXPECT_EQ(boundary.as_time(0).value, 1_ms);
  EXPECT_GT(boundary.as_time(2).value, 9_ms);

  boundary.note(flight.send(10_ms, 2, 1_bytes));
  EXPECT_EQ(boundary.as_time(1).value, 9_ms);
}

// A process that gives this answer to every line.
std::unique_ptr<Controller> answering(const std::string& answer) {
  std::unique_ptr<Controller> controller =
      adapters::process_subject("while read -r line; do echo '" + answer + "'; done").make();
  controller->start({});
  return controller;
}

TEST(DeclaredProcess, ShowsARecoveryPacketAndThatItIsUnpaced) {
  const auto controller = answering(R"({"cwnd":9,"recovery_packet":0,"pacing_rate":"unpaced"})");
  EXPECT_NE(controller->features() & feature::recovery_start, 0U);
  Flight flight;
  const Observation<> seen = controller->on(flight.send(5_ms, 0, 1_bytes));
  EXPECT_EQ(seen.recovery_start.value, 5_ms);
  EXPECT_TRUE(seen.is_unpaced && !seen.pacing_rate.is_set);
}

TEST(DeclaredProcess, GetsAnEventHoweverItSpellsTheName) {
  EXPECT_EQ(
      answering(
          R"({"cwnd":1,"events":["persistent_congestion","marked","lateAck","old-path-ack"]})")
          ->features(),
      feature::persistent_congestion | feature::ecn | feature::late_ack | feature::path);
}

TEST(DeclaredProcess, ANameThatWouldBePassedOverIsRefused) {
  for (const auto& [keys, cause] :
       {std::pair{R"("events":["frames"])", R"(unknown name "frames"; the nearest is "frame")"},
        {R"("events":["persistant-congestion"])", R"(the nearest is "persistent-congestion")"},
        {R"("canSend":null)", R"("canSend" must be spelled "can_send")"},
        {R"("pacing_rate":"none")", R"(must be a number, "unpaced" or null)"}}) {
    const std::string answer = std::string{R"({"cwnd":1,)"} + keys + "}";
    const Scratch scratch;
    const Output output =
        scratch.cubicheck({"profile", "--controller-cmd", "read -r line; echo '" + answer + "'"});
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr(cause));
  }
}

TEST(TimersCollapse, ABugThatShowsOnlyThenIsFoundBySearch) {
  const Scratch scratch;
  // It leaves the minimum to the ACK that it expects to follow.
  scratch.write("c.py", R"(
import json, sys
for text in sys.stdin:
    line = json.loads(text)
    kind = line.get("ev")
    if kind is None:
        mss = line["mss"]
        cwnd, awaits_ack = 4 * mss, False
    cwnd = mss if kind == "send" and awaits_ack else cwnd
    awaits_ack = kind == "persistent-congestion"
    print(json.dumps({"cwnd": cwnd, "events": ["persistent-congestion"]}), flush=True)
)");
  scratch.write("p.toml", "version = 1\n[parameters]\nfamily = \"newreno\"\n");
  const Output found = scratch.cubicheck({"fuzz", "--engine", "rapidcheck", "--runs", "300",
                                          "--json", "--property", "minimum-window", "--profile",
                                          "p.toml", "--controller-cmd", "python3 c.py"});
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  EXPECT_EQ(scratch.shell(found.result("minimum-window")["reproduce"]).status, 1);
}

}  // namespace
}  // namespace cubicheck::test
