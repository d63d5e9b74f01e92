#include "commands/diagnose/command.hpp"

#include <fmt/format.h>

#include "formats/trace_file.hpp"

namespace cubicheck::diagnose {
namespace {

void attach_rebuilt_trace(const Diagnoses& found, const std::string& path,
                          report::Document& document) {
  for (const Diagnosis& connection : found.connections) {
    if (connection.trace) {
      document.attachments[path] = formats::to_jsonl(*connection.trace);
      document.notices.push_back(
          fmt::format("Wrote {} events of {} to {}. To shrink a violation in it: {}",
                      connection.trace->history.size(), connection.file, path,
                      command_line({"minimize", as_argument(path), "-o", "small.jsonl"})));
      return;
    }
  }
  document.notices.push_back(fmt::format(
      "{}: not written: a trace needs a log with sends, their sizes and ACK ranges", path));
  document.exit_status = commands::exit_status::bad_input;
}

}  // namespace

report::Document run(const Request& request) {
  commands::require_safe(request.output, {{request.trace, commands::FileKind::trace}},
                         request.paths);
  DiagnoseOptions options{.strict = request.strict,
                          .keeps_trace = !request.trace.empty(),
                          .keeps_plots = !request.output.html.empty()};
  options.parameters.rounds = request.rounds.value_or(options.parameters.rounds);

  const Diagnoses found = diagnose_logs(request.paths, options);
  report::Document document = view(found);
  if (!found.unreadable.empty() && document.exit_status != commands::exit_status::violation) {
    document.exit_status = commands::exit_status::bad_input;
  }
  if (!request.trace.empty()) {
    attach_rebuilt_trace(found, request.trace, document);
  }
  return document;
}

}  // namespace cubicheck::diagnose
