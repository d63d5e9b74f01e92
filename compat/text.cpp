#include "report/text.hpp"

#include "commands/check/view.hpp"
#include "commands/replay/command.hpp"
#include "commands/replay/replay.hpp"
#include "commands/views/findings.hpp"
#include "commands/views/results.hpp"
#include "report/writers.hpp"

namespace cubicheck {

std::string to_text(const Report& report, const Style& style) {
  return report::to_text(commands::view(report), {style, true});
}

std::string to_text(const Replay& replay, const Style& style) {
  return report::to_text(commands::view(replay), {style, true});
}

std::string to_text(const std::vector<Report>& reports, const Style& style) {
  return report::to_text(commands::view(reports), {style});
}

std::string violation_text(const Result& result, const Style& style, bool with_trace) {
  return result.counterexample
             ? report::to_text(commands::blocks_of(result.counterexample->trace.controller_name,
                                                   result, with_trace),
                               {style, true})
             : "";
}

std::string_view standing_of(const Property& property) {
  return property.is_waived ? "waived" : name_of(property.severity);
}

std::string excuse_text(const Property& property) {
  return wrapped(commands::excuse_of(property), 2);
}

std::string detail_of(const Result& result) { return commands::detail_of(result); }

std::string mismatch_text(const Replay& replay, const Mismatch& mismatch) {
  return printable(commands::describe(replay.path, mismatch));
}

}  // namespace cubicheck
