// `check` as the gate of a pull request.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The properties of the errors that have this `change`.
std::vector<std::string> errors_in(const Output& output, const std::string& change = {}) {
  std::vector<std::string> names;
  const nlohmann::json report = output.json();
  for (const nlohmann::json& finding : report.at("findings")) {
    if (finding["severity"] == "error" && finding.value("change", "") == change) {
      names.push_back(finding["property"]);
    }
  }
  return names;
}

// Builds examples/controllers/cubic.c with these edits of sed.
void build_cubic(const Scratch& scratch, const std::string& library, const std::string& edits) {
  const std::string source = source_path("examples/controllers/cubic.c");
  const Output built =
      scratch.shell(fmt::format("sed '{0}' '{1}' >edited.c && ! cmp -s edited.c '{1}' && cc -O1 "
                                "-shared -fPIC -I '{2}' edited.c -o {3} -lm",
                                edits, source, source_path("adapters").string(), library));
  ASSERT_EQ(built.status, 0) << edits << built.err;
}

// Two faults that break `one-cut-per-flight`, and a harmless change.
const std::string cuts_at_every_mark =
    R"(s/^    case CUBICHECK_ECN:/    if (0) case CUBICHECK_ECN: c->recovery_start = CUBICHECK_UNSET;/;)";
const std::string cuts_at_every_triple_loss =
    R"(s/^    case CUBICHECK_LOSS:/& if (event->packet_count == 3) c->recovery_start = CUBICHECK_UNSET;/;)";
const std::string rounds_up = R"(s/floor(c->cwnd \* BETA)/ceil(c->cwnd * BETA)/;)";

TEST(LongReport, TheDefaultIsShortWithErrorsFirstAndTheVerdictLast) {
  const Scratch scratch;
  const Output fixed = scratch.shell("cubicheck check");
  const Output spiral = scratch.shell("cubicheck check --idle-rule last-sent");

  EXPECT_EQ(fixed.status, 0);
  EXPECT_LE(std::ranges::count(fixed.out, '\n'), 50) << fixed.out;
  EXPECT_LE(std::ranges::count(spiral.out, '\n'), 80) << spiral.out;
  EXPECT_THAT(spiral.out, testing::StartsWith("error: escapes-minimum is violated"));
  EXPECT_THAT(spiral.out, HasSubstr("this round repeats"));
  EXPECT_THAT(spiral.out,
              testing::ContainsRegex("\nVerdict for last-sent: violated \\(1 error[^\n]*\n$"));
}

TEST(Report, TheSpiralIsOneFindingInEveryOutputAndVerboseHasEveryResult) {
  const Scratch scratch;
  const std::string command =
      "cubicheck fuzz --runs 500 --idle-rule last-sent --property escapes-minimum --property "
      "no-future-boundary --property minimum-window";
  const Output output = scratch.shell(command + " --json --junit r.xml --html r.html");

  EXPECT_THAT(errors_in(output), ElementsAre("escapes-minimum"));
  EXPECT_EQ(output.json()["findings"][0]["also"], nlohmann::json{"no-future-boundary"});
  EXPECT_EQ(output.result("no-future-boundary")["status"], "violated");
  EXPECT_THAT(read_text(scratch.path("r.xml")), HasSubstr("failures=\"1\""));
  EXPECT_THAT(read_text(scratch.path("r.html")),
              testing::Not(HasSubstr("no-future-boundary is violated")));
  EXPECT_THAT(scratch.shell(command).out, testing::Not(HasSubstr("minimum-window")));
  EXPECT_THAT(scratch.shell(command + " --verbose").out,
              testing::ContainsRegex("minimum-window +rapidcheck +nothing-found"));
}

TEST(Report, AnExcuseThatIsNoLongerNeededIsNamed) {
  const Scratch scratch;
  scratch.write("p.toml",
                "[waivers]\nno-future-boundary = 'Old.'\n[[known]]\nproperty = "
                "'minimum-window'\nwhen = ['after-undo']\nreason = 'Older.'\n");
  const auto run = [&](const std::string& flags) {
    return scratch.shell(
        "cubicheck fuzz --runs 100 --profile p.toml --property no-future-boundary --property "
        "minimum-window " +
        flags);
  };

  EXPECT_THAT(run("").out,
              HasSubstr("no longer seen: no-future-boundary (waived), minimum-window (known"));
  EXPECT_EQ(run("--json --idle-rule last-sent").json()["unused_excuses"].size(), 1);
}

TEST(LongBudget, TheDefaultIsTheSameWorkOnABusyMachine) {
  const Scratch scratch;
  const auto work = [&](const std::string& prefix) {
    nlohmann::json results =
        scratch
            .shell(prefix +
                   "cubicheck fuzz --json --property escapes-minimum --property no-future-boundary")
            .json()["results"];
    for (nlohmann::json& result : results) {
      result.erase("seconds");
    }
    return results;
  };

  // Both engines then share one core.
  EXPECT_EQ(work(""), work("taskset -c $(taskset -pc $$ | grep -o '[0-9]*$') "));
}

TEST(LongTwoBuilds, AnOldFaultIsKnownASecondIsNewAndACureIsFixed) {
  const Scratch scratch;
  build_cubic(scratch, "old.so", cuts_at_every_mark);
  build_cubic(scratch, "rounded.so", cuts_at_every_mark + rounds_up);
  build_cubic(scratch, "worse.so", cuts_at_every_mark + cuts_at_every_triple_loss);
  build_cubic(scratch, "cured.so", rounds_up);
  const auto against_old = [&](const std::string& library, int seed) {
    return scratch.shell(
        fmt::format("cubicheck check --json --runs 1500 --seed {} --controller-lib {} "
                    "--against-controller-lib old.so",
                    seed, library));
  };

  for (const int seed : {1, 2, 3}) {
    const Output same = against_old("rounded.so", seed);
    EXPECT_EQ(same.status, 0) << seed;
    EXPECT_THAT(errors_in(same, "known"), testing::Not(IsEmpty()));
    EXPECT_THAT(errors_in(same, "fixed"), IsEmpty());
  }

  const Output worse = against_old("worse.so", 1);
  EXPECT_EQ(worse.status, 1);
  const std::string trace = worse.result("one-cut-per-flight")["counterexample"];
  const auto replayed = [&](const char* library) {
    return scratch.cubicheck({"replay", trace, "--controller-lib", library, "--json"})
        .result("one-cut-per-flight")["status"];
  };
  EXPECT_EQ(replayed("worse.so"), "violated");
  EXPECT_NE(replayed("old.so"), "violated");

  const Output cured = against_old("cured.so", 1);
  EXPECT_EQ(cured.status, 0);
  EXPECT_THAT(errors_in(cured, "fixed"), testing::Not(IsEmpty()));
  EXPECT_THAT(errors_in(cured, "known"), IsEmpty());
}

TEST(LongTwoBuilds, APartialCureHasNothingNewAndUndoingAFixHas) {
  const Scratch scratch;
  const auto check = [&](const char* rule, const char* old) {
    return scratch.shell(fmt::format(
        "cubicheck check --json --runs 1500 --idle-rule {} --against-idle-rule {}", rule, old));
  };

  EXPECT_EQ(check("last-sent-clamped", "last-sent").status, 0);
  const Output undone = check("last-sent", "last-activity");
  EXPECT_EQ(undone.status, 1);
  EXPECT_THAT(errors_in(undone, "new"), testing::Contains("escapes-minimum"));
}

TEST(LongAccept, TodaysErrorsBecomeKnownAndAnotherStillFails) {
  const Scratch scratch;
  build_cubic(scratch, "old.so", cuts_at_every_mark);
  build_cubic(scratch, "worse.so", cuts_at_every_mark + "s/c->cwnd = 2 \\* c->mss;//");
  const auto check = [&](const std::string& flags) {
    return scratch.shell("cubicheck check --runs 1500 " + flags);
  };
  ASSERT_EQ(check("--controller-lib old.so").status, 1);

  EXPECT_EQ(check("--controller-lib old.so --accept p.toml").status, 0);
  const std::string accepted = read_text(scratch.path("p.toml"));
  EXPECT_THAT(accepted, HasSubstr("[[known]]"));
  EXPECT_EQ(check("--controller-lib old.so --profile p.toml --seed 2").status, 0);
  EXPECT_EQ(check("--controller-lib worse.so --profile p.toml").status, 1);

  scratch.write("p.toml", "# Ours.\n" + accepted);
  check("--controller-lib worse.so --accept p.toml");
  EXPECT_THAT(read_text(scratch.path("p.toml")), testing::StartsWith("# Ours.\n" + accepted));
  EXPECT_EQ(check("--controller-lib worse.so --profile p.toml").status, 0);
}

}  // namespace
}  // namespace cubicheck::test
