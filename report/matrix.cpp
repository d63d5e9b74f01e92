#include <fmt/core.h>

#include <algorithm>

#include "report/text.hpp"
#include "report/text_parts.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t name_width = 41;

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

std::vector<const Result*> results_for(const Report& report, std::string_view property) {
  std::vector<const Result*> results;
  for (const Result& result : report.results) {
    if (result.property.name == property) {
      results.push_back(&result);
    }
  }
  return results;
}

// The strongest status, with the initials of the engines that reached it.
Cell cell_for(const std::vector<const Result*>& results) {
  if (results.empty()) {
    return {"-"};
  }
  const Result& best = strongest(results);
  Cell cell{fmt::format("{} ", name_of(best.status)), tone_of(best)};
  for (const Result* result : results) {
    if (result->status == best.status && best.status != Status::not_applicable) {
      cell.text += static_cast<char>(std::toupper(result->engine[0]));
    }
  }
  return cell;
}

template <class CellOf>
std::string row(std::string_view name, const std::vector<Report>& reports, const Style& style,
                const CellOf& cell_of) {
  std::string text = fmt::format("{:<{}}", name, name_width);
  for (const Report& report : reports) {
    const Cell cell = cell_of(report);
    const std::size_t width = std::max<std::size_t>(report.subject.size(), 17) + 2;
    text += style.paint(cell.tone, cell.text) + std::string(width - cell.text.size(), ' ');
  }
  return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

// The errors of a subject, with the trace of its stall, or else of its first.
std::string errors_text(const Report& report, const Style& style) {
  std::vector<const Result*> errors;
  for (const std::vector<const Result*>& group : report.by_property()) {
    if (const Result& best = strongest(group);
        best.counterexample && report.is_gating(best.property)) {
      errors.insert(best.counterexample->stall ? errors.begin() : errors.end(), &best);
    }
  }
  std::string text;
  for (const Result* error : errors) {
    text += '\n' + violation_text(*error, style, error == errors[0]);
  }
  return text;
}

}  // namespace

std::string to_text(const std::vector<Report>& reports, const Style& style) {
  std::string text = row("", reports, style, [](const Report& report) {
    return Cell{printable(report.subject), Tone::strong};
  });
  for (const std::vector<const Result*>& group : reports.at(0).by_property()) {
    const Property& property = group[0]->property;
    const char* suffix = property.severity == Severity::warning ? " (warning)" : "";
    text += row(fmt::format("{}{}", property.name, suffix), reports, style,
                [&](const Report& report) { return cell_for(results_for(report, property.name)); });
  }
  text += row("verdict", reports, style, [](const Report& report) {
    return Cell{std::string{name_of(report.verdict())}, tone_of(report.verdict())};
  });
  text += "\nR is RapidCheck, L is libFuzzer, Z is Z3. The searches' budgets:\n";
  for (const Report& report : reports) {
    text += budget_text(report);
  }
  text += assumptions_text(reports);
  for (const Report& report : reports) {
    text += errors_text(report, style);
  }
  return text;
}

}  // namespace cubicheck
