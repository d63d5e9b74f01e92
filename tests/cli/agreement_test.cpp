// Every judging command, over the same subjects, profiles and --strict. Each must come to the
// verdict that is due, and say so alike in its exit status, text, JSON, JUnit and HTML.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

constexpr std::array verdict_names{"holds", "violated", "", "inconclusive"};

// Runs the command in every format, and expects `status` of each. `before` prepares each run.
void expect_verdict(const Scratch& scratch, const std::string& command, int status,
                    const std::string& before = ":") {
  SCOPED_TRACE(command);
  const std::string verdict = verdict_names.at(static_cast<std::size_t>(status));
  const auto says_so = testing::ContainsRegex(fmt::format("Verdict[^\n]*: {} \\(", verdict));
  const Output text =
      scratch.shell(fmt::format("{}; cubicheck {} --junit r.xml --html r.html", before, command));
  const Output json = scratch.shell(fmt::format("{}; cubicheck {} --json", before, command));

  ASSERT_EQ(text.status, status) << text.out << text.err;
  EXPECT_EQ(json.status, status);
  EXPECT_THAT(text.out.substr(text.out.rfind('\n', text.out.size() - 2) + 1), says_so);
  EXPECT_EQ(json.json().at("verdict"), verdict);
  const std::string page = read_text(scratch.path("r.html"));
  EXPECT_THAT(page.substr(page.find("<header>"), 500), says_so);
  const std::string xml = read_text(scratch.path("r.xml"));
  EXPECT_EQ(xml.find("<failure") != std::string::npos, status == 1);
  if (status != 1) {
    EXPECT_EQ(xml.find("<error") != std::string::npos, status == 3);
  }
}

enum class Conduct : std::uint8_t { keeps_it, breaks_it, hides_it };

struct Contestant {
  std::string flags;
  Conduct conduct;
};

// As to `no-future-boundary`.
std::vector<Contestant> contestants() {
  return {{"--idle-rule last-activity", Conduct::keeps_it},
          {"--idle-rule last-sent", Conduct::breaks_it},
          {"--controller-lib " + build_path("examples/cubic.so").string(), Conduct::keeps_it},
          {"--controller-lib " + build_path("tests/threaded.so").string(), Conduct::hides_it}};
}

int status_due(Conduct conduct, const std::string& profile, bool strict) {
  if (conduct != Conduct::breaks_it) {
    return conduct == Conduct::hides_it ? 3 : 0;
  }
  return profile == "empty" || (profile == "warnings" && strict) ? 1 : 0;
}

class LongEveryJudgingCommand : public testing::TestWithParam<std::string> {};

TEST_P(LongEveryJudgingCommand, ComesToTheSameVerdictAndSaysItAlikeInEveryFormat) {
  const Scratch scratch;
  scratch.write("empty", "");
  for (const std::string table : {"warnings", "waivers"}) {
    scratch.write(table, fmt::format("[{}]\nno-future-boundary = \"We know.\"\n", table));
  }
  copy(source_path("corpus/counterexamples/last-sent-spiral.jsonl"), scratch.path("spiral.jsonl"));
  const std::string& command = GetParam();

  for (const auto& [subject, conduct] : contestants()) {
    for (const std::string profile : {"empty", "warnings", "waivers"}) {
      for (const bool strict : {false, true}) {
        const std::string flags =
            fmt::format("{} --property no-future-boundary --profile {}", subject, profile);
        const char* strictness = strict ? " --strict" : "";
        const bool is_out_of_reach = command == "prove" && subject.starts_with("--controller-");
        const int status = is_out_of_reach ? 3 : status_due(conduct, profile, strict);
        if (command.ends_with(" done")) {
          scratch.shell("rm -rf done; cubicheck campaign run done --runs 100 --engine rapidcheck " +
                        flags);
          expect_verdict(scratch, command + strictness, status, "rm -rf c");
        } else {
          expect_verdict(scratch, fmt::format("{} {}{}", command, flags, strictness), status,
                         "rm -rf c");
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Long, LongEveryJudgingCommand,
    testing::Values("check --runs 100", "fuzz --runs 100", "prove", "replay spiral.jsonl",
                    "simulate --runs 20 --set transfer.size=300kB --set transfer.timeout=600s",
                    "campaign run c --runs 100", "campaign status done", "campaign merge c done"));

TEST(CommandsWithoutProfiles, SayTheirVerdictsAlikeInEveryFormat) {
  const Scratch scratch;
  expect_verdict(scratch, "diff --runs 50 --against-idle-rule last-activity", 0);
  expect_verdict(scratch, "diff --runs 500 --against-controller reno", 1);
  expect_verdict(
      scratch,
      "diff --against-controller reno " + source_path("tests/cases/header-only.jsonl").string(), 3);

  scratch.shell(
      "cubicheck simulate --runs 10 --qlog good.sqlog; cubicheck simulate --runs 10 --idle-rule "
      "last-sent --qlog bad.sqlog; "
      "grep -v metrics_updated good.sqlog >blind.sqlog");
  for (const char* strictness : {"", " --strict"}) {
    expect_verdict(scratch, fmt::format("diagnose good.sqlog{}", strictness), 0);
    expect_verdict(scratch, fmt::format("diagnose good.sqlog bad.sqlog{}", strictness), 1);
    expect_verdict(scratch, fmt::format("diagnose good.sqlog blind.sqlog{}", strictness), 3);
  }
}

TEST(CommandsWithoutProfiles, CompareFailsNothingSoNeitherDoesItsJUnit) {
  const Scratch scratch;
  const Output output = scratch.shell(
      "cubicheck compare last-sent --runs 100 --property no-future-boundary --junit r.xml --json");

  EXPECT_EQ(output.status, 0);
  EXPECT_EQ(output.json()["subjects"][0]["verdict"], "violated");
  const std::string xml = read_text(scratch.path("r.xml"));
  EXPECT_THAT(xml, testing::HasSubstr(R"(failures="0" errors="0")"));
  EXPECT_THAT(xml, testing::HasSubstr("is violated under last-sent"));
}

}  // namespace
}  // namespace cubicheck::test
