// A diagnosis as text, for the terminal and inside JUnit.

#include <fmt/core.h>

#include <algorithm>

#include "report/diagnosis.hpp"
#include "report/diagnosis_words.hpp"
#include "report/text_parts.hpp"

namespace cubicheck {
namespace {

// Among more connections than this, only those with something wrong get more than their row.
constexpr std::size_t max_connections_in_full = 3;

std::string connection_text(const Diagnoses& all, const Diagnosis& one, const Style& style) {
  using namespace diagnosis_words;
  std::string text = fmt::format("{}: {}\n", style.paint(Tone::strong, printable(title(all, one))),
                                 style.paint(tone(one), outcome(one)));
  text += wrapped(figures(one), 2) + wrapped(one.summary, 2);
  for (const std::string& line : finding_lines(one)) {
    text += wrapped(line, 2);
  }
  if (one.max_cwnd && !one.is_receiver) {
    text += '\n' + wrapped(cause(one), 2);
    for (const Suspect& suspect : one.cause.suspects) {
      text += fmt::format("    {:<19}{}\n", suspect.name, fate(suspect));
    }
  }
  if (one.verdict(all.options.strict) == Verdict::violated) {
    text += fmt::format("  Reproduce: {}\n", printable(reproduce(all.options, one.file)));
  }
  return text;
}

std::string ranking_text(const Diagnoses& all, const Style& style) {
  const std::vector<diagnosis_words::Row> rows = diagnosis_words::ranking(all);
  const std::vector<const Diagnosis*> ranked = all.ranked();
  std::vector<std::size_t> widths(rows[0].size());
  for (const diagnosis_words::Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_connection = i > 0 && i <= ranked.size();
    text += style.paint(is_connection ? diagnosis_words::tone(*ranked[i - 1]) : Tone::strong,
                        fmt::format("{:<{}}", rows[i][0], widths[0]));
    for (std::size_t column = 1; column + 1 < widths.size(); ++column) {
      text += fmt::format("  {:>{}}", rows[i][column], widths[column]);
    }
    text += fmt::format("  {}\n", printable(rows[i].back()));
  }
  return text;
}

}  // namespace

std::string to_text(const Diagnoses& diagnoses, const Style& style) {
  std::string text;
  if (diagnoses.connections.size() + diagnoses.unreadable.size() > 1) {
    text += ranking_text(diagnoses, style) + '\n';
  }
  for (const Diagnosis* one : diagnoses.ranked()) {
    if (diagnoses.connections.size() <= max_connections_in_full ||
        one->verdict(true) != Verdict::holds) {
      text += connection_text(diagnoses, *one, style) + '\n';
    }
  }
  const Verdict verdict = diagnoses.verdict();
  return text + fmt::format("Verdict: {} ({})\n", style.paint(tone_of(verdict), name_of(verdict)),
                            diagnosis_words::totals(diagnoses));
}

TestSuite to_suite(const Diagnoses& diagnoses) {
  using enum TestCase::Outcome;
  TestSuite suite{"diagnose"};
  for (const Diagnosis& one : diagnoses.connections) {
    TestCase test{.name = diagnosis_words::title(diagnoses, one)};
    if (const Verdict verdict = one.verdict(diagnoses.options.strict); verdict != Verdict::holds) {
      const TestCase::Outcome undecided = diagnoses.is_undecided(one) ? error : skipped;
      test.outcome = verdict == Verdict::violated ? failure : undecided;
      test.message = one.findings.empty() ? one.summary : one.findings[0].message;
      test.details = connection_text(diagnoses, one, {});
    }
    suite.cases.push_back(std::move(test));
  }
  for (const UnreadableLog& log : diagnoses.unreadable) {
    suite.cases.push_back(
        {log.file, error, log.message,
         "Reproduce: " + diagnosis_words::reproduce(diagnoses.options, log.file)});
  }
  return suite;
}

}  // namespace cubicheck
