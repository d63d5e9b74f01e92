#include <fmt/core.h>

#include <csignal>

#include "tests/adapters/external.hpp"

namespace cubicheck::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ControllerLibrary : public testing::Test {
 protected:
  ControllerLibrary() { scratch_.write("loss.jsonl", trace_with_a_loss); }

  [[nodiscard]] Output run(const std::string& fault,
                           const std::string& command = "replay loss.jsonl") const {
    return scratch_.shell(fmt::format("FAULT={} cubicheck {} --controller-lib '{}'", fault, command,
                                      build_path("tests/faulty.so").string()));
  }

  // How many inputs libFuzzer thought worth keeping.
  [[nodiscard]] std::ptrdiff_t corpus_size(const std::string& library) const {
    const Output output = scratch_.cubicheck(
        {"fuzz", "--engine", "libfuzzer", "--property", "minimum-window", "--runs", "3000",
         "--corpus", library, "--controller-lib", build_path("tests/" + library + ".so")});
    EXPECT_EQ(output.status, 0) << output.err;
    return std::distance(std::filesystem::directory_iterator{scratch_.path(library)}, {});
  }

  Scratch scratch_;
};

TEST_F(ControllerLibrary, ACrashIsReportedByEveryCommandAndLeavesItsTrace) {
  for (const std::string& command : commands_that_run_a_controller()) {
    SCOPED_TRACE(command);
    const Output output = run("abort", command);
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, AllOf(HasSubstr("faulty.so` crashed with signal 6"),
                                  HasSubstr("assertion failed: no losses"),
                                  HasSubstr("saved as counterexamples/crash-")));
    EXPECT_EQ(last_kind(saved_crash(scratch_)), EventKind::loss);
    std::filesystem::remove_all(scratch_.path("counterexamples"));
  }
}

TEST_F(ControllerLibrary, TheTraceOfAFailureIsMinimizedAndStillFails) {
  for (const char* fault : {"segfault", "throw"}) {
    SCOPED_TRACE(fault);
    ASSERT_EQ(run(fault, "simulate --runs 1").status, 2);
    EXPECT_EQ(formats::traces_under(scratch_.path("counterexamples")).size(), 1);
    EXPECT_EQ(saved_crash(scratch_).history.size(), 3);
    EXPECT_EQ(run(fault, "replay counterexamples/crash-*.jsonl").status, 2);
    std::filesystem::remove_all(scratch_.path("counterexamples"));
  }
}

TEST_F(ControllerLibrary, NoWayOfEndingTheProcessReadsAsAVerdict) {
  std::vector<std::string> commands = commands_that_run_a_controller();
  commands.emplace_back("simulate --runs 8 --jobs 2");
  for (const char* fault : {"exit", "_exit", "exit_group", "kill", "thread"}) {
    for (const std::string& command : commands) {
      SCOPED_TRACE(fault + (" in " + command));
      const Output output = run(fault, command);
      EXPECT_EQ(output.status, 2);
      ASSERT_THAT(output.err, HasSubstr("saved as counterexamples/crash-"));
      EXPECT_EQ(last_kind(saved_crash(scratch_)), EventKind::loss);
      std::filesystem::remove_all(scratch_.path("counterexamples"));
    }
  }
}

TEST_F(ControllerLibrary, ASignalFromOutsideEndsTheProgramAndBlamesNobody) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    // `cat` returns only once no process is left to hold the pipe.
    const Output output = scratch_.shell(
        fmt::format("{{ cubicheck fuzz --engine rapidcheck --time 1h --property minimum-window "
                    "--controller-lib '{}' & until pgrep -P $! >/dev/null; do sleep 0.01; done; "
                    "kill -{} $!; wait $!; echo $?; }} | cat",
                    build_path("tests/faulty.so").string(), signal));
    EXPECT_EQ(output.out, fmt::format("{}\n", 128 + signal));
    EXPECT_FALSE(exists(scratch_.path("counterexamples")));
  }
}

TEST_F(ControllerLibrary, BothFilesOfACrashUnderLibFuzzerRepeatIt) {
  if (!why_libfuzzer_is_missing().empty()) {
    GTEST_SKIP() << why_libfuzzer_is_missing();
  }
  const std::string fuzz = "fuzz --engine libfuzzer --property minimum-window ";
  EXPECT_THAT(run("rare-segfault", fuzz + "--out found").err, HasSubstr("libFuzzer's input"));
  EXPECT_THAT(run("rare-segfault", "replay found/crash-*.jsonl").err, HasSubstr("signal 11"));
  // libFuzzer tries the empty input before those of its corpus.
  scratch_.shell("mkdir corpus && cp found/crash-*.bin corpus");
  EXPECT_THAT(run("rare-segfault", fuzz + "--corpus corpus --runs 2").err, HasSubstr("signal 11"));
}

TEST_F(ControllerLibrary, EachWayOfBreakingIsNamed) {
  for (const auto& [fault, cause] : {std::pair{"stack", "crashed with signal 11"},
                                     {"exit", "called exit"},
                                     {"throw", "threw an exception: no losses"},
                                     {"silence", "did not set cwnd"},
                                     {"global", "is not deterministic"},
                                     {"load", "while being loaded, it crashed"},
                                     {"version", "its abi_version is 99"},
                                     {"features", "its features need version 2"},
                                     {"incomplete", "must all be set"}}) {
    SCOPED_TRACE(fault);
    const Output output = run(fault);
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr(cause));
  }
}

TEST_F(ControllerLibrary, AHangIsReportedWithItsTrace) {
  const std::string engine = why_libfuzzer_is_missing().empty() ? "libfuzzer" : "rapidcheck";
  const Output output = run("hang", "fuzz --property minimum-window --engine " + engine);
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("hung: a call did not return in 5 s"));
  EXPECT_EQ(last_kind(saved_crash(scratch_)), EventKind::loss);
}

TEST_F(ControllerLibrary, AWindowThatWrapsIsJudgedAsHuge) {
  EXPECT_THAT(run("wrap").out, HasSubstr("9007199254740992"));
}

TEST_F(ControllerLibrary, AFileThatIsNoControllerIsRefused) {
  for (const auto& [file, cause] : {std::pair{"absent.so", "absent.so: cannot load: "},
                                    {"loss.jsonl", "loss.jsonl: cannot load: invalid ELF"}}) {
    const Output output = scratch_.cubicheck({"check", "--controller-lib", file});
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr(cause));
  }
}

TEST_F(ControllerLibrary, LibFuzzerKeepsInputsThatReachNewCodeInIt) {
  if (!why_libfuzzer_is_missing().empty()) {
    GTEST_SKIP() << why_libfuzzer_is_missing();
  }
  EXPECT_GT(corpus_size("branchy-covered"), 2 * corpus_size("branchy"));
}

}  // namespace
}  // namespace cubicheck::test
