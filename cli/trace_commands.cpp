// `minimize` and `replay`: the commands that start from a trace file.

#include <fmt/core.h>

#include <memory>

#include "base/os/files.hpp"
#include "cli/command.hpp"
#include "cli/criteria_options.hpp"
#include "cli/output_options.hpp"
#include "cli/subject_options.hpp"
#include "cli/terminal.hpp"
#include "commands/replay/replay.hpp"
#include "commands/store.hpp"
#include "formats/qlog/writer.hpp"
#include "formats/trace_file.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace cubicheck {
namespace {

struct TraceArguments {
  std::string path;
  std::string destination;
  std::string qlog;
  SubjectOptions subject;
  CriteriaOptions criteria;
  OutputOptions output;

  void add_to(const Command& command) {
    command.argument("TRACE", path, "A trace file; its header gives the subject unless flags do");
    subject.add_to(command);
    criteria.add_to(command);
  }
};

int minimize(const TraceArguments& given) {
  const Trace trace = formats::read_trace_file(given.path);
  os::require_writable_file(given.destination);
  const judge::Subject subject = given.subject.subject_for(trace, given.path);
  Result result = minimize_trace(trace, given.path, subject,
                                 given.criteria.criteria_for(subject, trace, given.path));
  const std::size_t events = save_as(given.destination, subject, result);
  print(given.output.json ? to_json(Report{subject.name, {result}, true})
                          : fmt::format("{} events became {}, in {}\n\n{}", trace.history.size(),
                                        events, printable(given.destination),
                                        violation_text(result, stdout_style(), true)));
  return exit_status::success;
}

void define_minimize(const Command& program) {
  const auto given = std::make_shared<TraceArguments>();
  const Command command = program.subcommand("minimize", "Shrink a violating trace and explain it");
  given->add_to(command);
  command.option("-o,--output", "FILE", given->destination,
                 "Where it goes; a file that holds something else is not replaced", true);
  command.flag("--json", given->output.json, "Print one JSON object instead of text");
  command.examples({"cubicheck minimize recorded.jsonl -o small.jsonl"});
  command.action([given] { return minimize(*given); });
}

int replay(const TraceArguments& given) {
  const Trace trace = formats::read_trace_file(given.path);
  given.output.require_writable();
  os::require_writable_file(given.qlog);
  const judge::Subject subject = given.subject.subject_for(trace, given.path);
  Replay replayed =
      replay(trace, given.path, subject, given.criteria.criteria_for(subject, trace, given.path));
  replayed.report.strict = given.criteria.strict;
  given.output.emit(replayed);
  if (!given.qlog.empty()) {
    os::write_file(given.qlog, formats::to_qlog(replayed.trace));
  }
  return exit_status_of(replayed.verdict());
}

void define_replay(const Command& program) {
  const auto given = std::make_shared<TraceArguments>();
  const Command command =
      program.subcommand("replay", "Run a trace, check its expect values and the properties");
  given->add_to(command);
  given->output.add_to(command);
  command.group("Output").option("--qlog", "FILE", given->qlog, "Also write the run as qlog");
  command.examples(
      {"cubicheck replay spiral.jsonl", "cubicheck replay spiral.jsonl --idle-rule last-activity"});
  command.action([given] { return replay(*given); });
}

const Registration minimize_command{50, define_minimize};
const Registration replay_command{60, define_replay};

}  // namespace
}  // namespace cubicheck
