#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

// One harmless round of the default model, with more in its header and before its ACK.
std::string trace_with(const std::string& keys, const std::string& event = {}) {
  return R"({"format":"cubicheck-trace","version":1,"controller":"cubic","mss":1350,"initial_window":10)" +
         keys + "}\n" + R"({"t":0,"ev":"send","pn":0,"bytes":1350})" + '\n' + event + '\n' +
         R"({"t":9,"ev":"ack","pns":[0],"latest_rtt":9,"min_rtt":9})";
}

// They must be on standard error too.
std::string warnings_of(const std::string& trace,
                        const std::string& command = "replay saved/t.jsonl") {
  const Scratch scratch;
  scratch.shell("mkdir saved");
  scratch.write("saved/t.jsonl", trace);
  const Output output = scratch.shell("cubicheck " + command + " --json");
  std::string all;
  for (const std::string warning : output.json().value("warnings", nlohmann::json::array())) {
    EXPECT_THAT(output.err, HasSubstr(warning));
    all += warning + '\n';
  }
  return all;
}

TEST(ReplayWarnings, NameThePropertyThatACounterexampleNoLongerViolates) {
  const std::string stale = trace_with(R"(,"property":"minimum-window")");
  for (const char* command :
       {"replay saved/t.jsonl",
        "fuzz --engine rapidcheck --runs 5 --corpus saved --property minimum-window"}) {
    EXPECT_THAT(warnings_of(stale, command),
                HasSubstr("saved/t.jsonl: it was saved as a counterexample to minimum-window, but "
                          "it no longer violates that"));
  }
  EXPECT_EQ(warnings_of(stale, "replay saved/t.jsonl --idle-rule none"), "");
  EXPECT_EQ(warnings_of(stale, "replay saved/t.jsonl --property escapes-minimum"), "");
  EXPECT_EQ(warnings_of(trace_with("")), "");
}

TEST(ReplayWarnings, SayIfThatPropertyCannotBeJudged) {
  EXPECT_THAT(warnings_of(trace_with(R"(,"property":"pacing-rate-is-sane")")),
              HasSubstr("that is not judged under last-activity"));
  EXPECT_THAT(warnings_of(trace_with(R"(,"property":"minimum")")),
              HasSubstr("no property has that name"));
}

TEST(ReplayWarnings, CountTheEventsThatTheSubjectDoesNotTake) {
  EXPECT_THAT(warnings_of(trace_with("", R"({"t":9,"ev":"ecn","pn":0})")),
              HasSubstr("the replay leaves out 1 ecn event, which last-activity does not take"));
}

}  // namespace
}  // namespace cubicheck::test
