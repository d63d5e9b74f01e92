#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "commands/diff/diff.hpp"
#include "formats/trace_file.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

// Starts with `first` bytes, and has `later` from the first loss on.
judge::Subject two_windows(Bytes first, Bytes later) {
  class TwoWindows final : public Controller {
   public:
    TwoWindows(Bytes first, Bytes later) : first_(first), later_(later) {}
    const Observation<>& start(const Connection<>& /*connection*/) override {
      return seen_ = {.cwnd = first_};
    }
    const Observation<>& on(const Event& event) override {
      return seen_ = {.cwnd = event.kind == EventKind::loss ? later_ : seen_.cwnd};
    }
    [[nodiscard]] Features features() const override { return 0; }

   private:
    Bytes first_;
    Bytes later_;
    Observation<> seen_;
  };
  return {.name = "two windows",
          .make = [=] { return std::make_unique<TwoWindows>(first, later); }};
}

commands::Diff diff_within(std::string_view tolerance, const judge::Subject& a,
                           const judge::Subject& b) {
  const Scratch scratch;
  return commands::diff(a, b,
                        {.tolerance = commands::parse_tolerance(tolerance),
                         .search = {.max_runs = 50},
                         .out = scratch.path()});
}

TEST(DiffSearch, ADifferenceCountsOnlyBeyondTheTolerance) {
  const judge::Subject a = two_windows(10'000_bytes, 5'000_bytes);
  const judge::Subject b = two_windows(10'000_bytes, 4'900_bytes);
  for (const char* enough : {"100", "2%"}) {
    EXPECT_FALSE(diff_within(enough, a, b).divergence) << enough;
    EXPECT_FALSE(diff_within(enough, b, a).divergence) << enough;
  }
  for (const char* too_little : {"99", "1.9%"}) {
    EXPECT_TRUE(diff_within(too_little, a, b).divergence) << too_little;
  }
}

TEST(DiffSearch, ItIsMinimizedToTwoSendsALossAndItsAck) {
  const commands::Diff found = diff_within("0", two_windows(10'000_bytes, 5'000_bytes),
                                           two_windows(10'000_bytes, 7'000_bytes));
  ASSERT_TRUE(found.divergence);
  EXPECT_EQ(found.divergence->events, 3U);
  EXPECT_EQ(found.divergence->cwnd.value, 5'000);
  EXPECT_EQ(found.divergence->other_cwnd.value, 7'000);
  EXPECT_EQ(found.trace.history.size(), 4U);
}

TEST(DiffSearch, WindowsMayDifferBeforeAnyEvent) {
  const commands::Diff found =
      diff_within("0", two_windows(1'000_bytes, 1_bytes), two_windows(2'000_bytes, 1_bytes));
  ASSERT_TRUE(found.divergence);
  EXPECT_EQ(found.divergence->events, 0U);
}

TEST(DiffSearch, ABadToleranceIsRefused) {
  for (const char* text : {"", "%", "-1", "nan", "inf", "100%", "2 packets", "1%%"}) {
    EXPECT_THROW(static_cast<void>(commands::parse_tolerance(text)), InputError) << text;
  }
}

TEST(DiffCommand, TheFixChangesTheWindowAndThePrintedCommandShowsItAgain) {
  const Scratch scratch;
  const std::vector<std::string> words{
      "diff",        "--json", "--against-idle-rule",   "last-sent",
      "--tolerance", "5%",     "--against-no-rollback", "--no-rollback"};
  const Output found = scratch.cubicheck(words);
  ASSERT_EQ(found.status, 1) << found.err;
  const nlohmann::json report = found.json();
  EXPECT_EQ(report["verdict"], "violated");
  EXPECT_GT(report["cwnd"], report["against_cwnd"]);
  EXPECT_LE(report["event"], 30);
  EXPECT_EQ(scratch.cubicheck(words).json()["counterexample"], report["counterexample"]);

  const Output again = scratch.shell(report["reproduce"].get<std::string>() + " --json");
  EXPECT_EQ(again.status, 1);
  for (const char* key : {"event", "cwnd", "against_cwnd", "against"}) {
    EXPECT_EQ(again.json()[key], report[key]);
  }
  EXPECT_EQ(scratch.cubicheck({"replay", report["counterexample"], "--json"}).json()["mismatches"],
            0);
}

TEST(DiffCommand, ARuleAndItsExpressionNeverPart) {
  const Output output =
      Scratch{}.cubicheck({"diff", "--runs", "300", "--idle-rule", "last-sent",
                           "--against-idle-rule", "recovery_start + now - last_sent"});
  EXPECT_EQ(output.status, 0);
  EXPECT_THAT(output.out, HasSubstr("no difference found (tolerance 0 bytes; 300 runs"));
}

TEST(DiffCommand, ItNeedsASubjectThatIsNotTheDefault) {
  const Output output = Scratch{}.cubicheck({"diff"});
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("needs two subjects"));
}

}  // namespace
}  // namespace cubicheck::test
