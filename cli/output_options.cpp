#include "cli/output_options.hpp"

#include "base/os/files.hpp"
#include "cli/terminal.hpp"
#include "report/html/verdict_pages.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/simulation.hpp"
#include "report/text.hpp"

namespace cubicheck {
namespace {

std::vector<TestSuite> suites_of(const auto& outcome) { return {to_suite(outcome)}; }

std::vector<TestSuite> suites_of(const std::vector<Report>& reports) {
  std::vector<TestSuite> suites;
  suites.reserve(reports.size());
  for (const Report& report : reports) {
    suites.push_back(to_suite(report));
  }
  return suites;
}

void emit_all(const OutputOptions& options, const auto& outcome, const auto&... for_page) {
  print(options.json ? to_json(outcome) : to_text(outcome, stdout_style()));
  if (!options.junit.empty()) {
    os::write_file(options.junit, to_junit(suites_of(outcome)));
  }
  if (!options.html.empty()) {
    os::write_file(options.html, to_html(page_of(outcome, for_page...)));
  }
}

}  // namespace

void OutputOptions::add_to(const Command& command) {
  const Command group = command.group("Output");
  group.flag("--json", json, "Print one JSON object instead of text");
  group.option("--junit", "FILE", junit, "Also write JUnit XML");
  group.option("--html", "FILE", html, "Also write one page with charts, which works offline");
}

void OutputOptions::require_writable() const {
  os::require_writable_file(junit);
  os::require_writable_file(html);
}

void OutputOptions::emit(const Report& report) const { emit_all(*this, report); }
void OutputOptions::emit(const Replay& replay) const { emit_all(*this, replay); }
void OutputOptions::emit(const Simulation& simulation) const { emit_all(*this, simulation); }
void OutputOptions::emit(const std::vector<Report>& reports,
                         const std::vector<judge::Subject>& subjects) const {
  emit_all(*this, reports, subjects);
}

int exit_status_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) {
    return exit_status::inconclusive;
  }
  return verdict == Verdict::holds ? exit_status::success : exit_status::violation;
}

}  // namespace cubicheck
