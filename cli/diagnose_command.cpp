// `diagnose`: the command that starts from qlog files.

#include <fmt/core.h>

#include <memory>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "cli/command.hpp"
#include "cli/output_options.hpp"
#include "cli/terminal.hpp"
#include "commands/diagnose/diagnose.hpp"
#include "formats/trace_file.hpp"
#include "report/diagnosis.hpp"

namespace cubicheck {
namespace {

struct DiagnoseArguments {
  std::vector<std::string> paths;
  std::optional<std::int64_t> rounds;
  bool strict = false;
  bool json = false;
  std::string junit;
  std::string html;
  std::string trace;
};

void require_outputs(const DiagnoseArguments& given) {
  for (const std::string& output : {given.junit, given.html, given.trace}) {
    os::require_writable_file(output);
    for (const std::string& path : given.paths) {
      if (std::error_code ignored; std::filesystem::equivalent(output, path, ignored)) {
        throw InputError{fmt::format("{}: writing there would replace the log", output)};
      }
    }
  }
}

void save_rebuilt_trace(const Diagnoses& found, const std::string& path) {
  for (const Diagnosis& connection : found.connections) {
    if (connection.trace) {
      os::write_file(path, formats::to_jsonl(*connection.trace));
      fmt::print(stderr, "Wrote {} events of {} to {}. To shrink a violation in it: {}\n",
                 connection.trace->history.size(), printable(connection.file), printable(path),
                 printable(command_line({"minimize", path, "-o", "small.jsonl"})));
      return;
    }
  }
  throw InputError{fmt::format(
      "{}: not written: a trace needs a log with sends, their sizes and ACK ranges", path)};
}

int run_diagnose(const DiagnoseArguments& given) {
  require_outputs(given);
  DiagnoseOptions options{.strict = given.strict,
                          .keeps_trace = !given.trace.empty(),
                          .keeps_plots = !given.html.empty()};
  options.parameters.rounds = given.rounds.value_or(options.parameters.rounds);
  const Diagnoses found = diagnose(given.paths, options);
  for (const std::string& warning : found.warnings) {
    fmt::print(stderr, "cubicheck: warning: {}\n", printable(warning));
  }
  for (const UnreadableLog& log : found.unreadable) {
    fmt::print(stderr, "cubicheck: {}\n", printable(log.message));
  }
  print(given.json ? to_json(found) : to_text(found, stdout_style()));
  if (!given.junit.empty()) {
    os::write_file(given.junit, to_junit({to_suite(found)}));
  }
  if (!given.html.empty()) {
    os::write_file(given.html, to_html(found));
  }
  if (!given.trace.empty()) {
    save_rebuilt_trace(found, given.trace);
  }
  const bool is_bad_input = !found.unreadable.empty() && found.verdict() != Verdict::violated;
  return is_bad_input ? exit_status::bad_input : exit_status_of(found.verdict());
}

void define_diagnose(const Command& program) {
  const auto given = std::make_shared<DiagnoseArguments>();
  const Command command =
      program.subcommand("diagnose", "Find a stall, and its cause, in real connections' qlogs");
  command.arguments("QLOG", given->paths, "Files, gzipped or not; folders; - for standard input");
  const Command properties = command.group("Properties");
  properties.number("--rounds", given->rounds, 1, max_rounds,
                    "Rounds at the minimum window before a warning (default: 8)");
  properties.flag("--strict", given->strict, "Fail on warnings too");
  const Command output = command.group("Output");
  output.flag("--json", given->json, "Print one JSON object instead of text");
  output.option("--junit", "FILE", given->junit, "Also write JUnit XML");
  output.option("--html", "FILE", given->html, "Also write a page with the plots");
  output.option("--trace", "FILE", given->trace,
                "Also write the worst connection as a trace, for replay and minimize");
  command.examples({"cubicheck diagnose server.sqlog --trace stall.jsonl",
                    "cubicheck diagnose qlogs/ --html connections.html"});
  command.action([given] { return run_diagnose(*given); });
}

const Registration diagnose_command{80, define_diagnose};

}  // namespace
}  // namespace cubicheck
