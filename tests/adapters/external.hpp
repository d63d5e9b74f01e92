#pragma once

#include <gmock/gmock.h>

#include "formats/corpus.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "tests/support/program.hpp"

// What the tests of users' controllers share.
namespace cubicheck::test {

inline constexpr std::string_view trace_with_a_loss =
    R"({"format":"cubicheck-trace","version":1,"controller":"external","mss":1000,"initial_window":10}
{"t":0,"ev":"send","pn":0,"bytes":1000}
{"t":0,"ev":"send","pn":1,"bytes":1000}
{"t":10000,"ev":"loss","pns":[0]}
{"t":10000,"ev":"ack","pns":[1],"latest_rtt":10000,"min_rtt":10000}
)";

// Commands that each meet a loss within moments, if `loss.jsonl` holds the trace above.
inline std::vector<std::string> commands_that_run_a_controller() {
  std::vector<std::string> commands{
      "check --runs 9999 --property minimum-window",
      "fuzz --engine rapidcheck --runs 9999 --property minimum-window",
      "replay loss.jsonl",
      "minimize loss.jsonl -o small.jsonl",
      "diff --runs 9999 --tolerance 1000000000000",
      "simulate --runs 2"};
  if (why_libfuzzer_is_missing().empty()) {
    commands.emplace_back("fuzz --engine libfuzzer --runs 9999 --property minimum-window");
  }
  return commands;
}

inline std::string example_command(const std::string& script) {
  return "python3 -B '" + source_path("examples/controllers/" + script).string() + "'";
}

inline Trace saved_crash(const Scratch& scratch, const std::string& folder = "counterexamples") {
  return formats::read_trace_file(formats::traces_under(scratch.path(folder)).at(0));
}

inline EventKind last_kind(const Trace& trace) {
  return trace.history.event(trace.history.size() - 1).kind;
}

}  // namespace cubicheck::test
