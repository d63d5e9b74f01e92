#include <fmt/core.h>

#include "report/diagnosis.hpp"
#include "report/diagnosis_words.hpp"
#include "report/html/page.hpp"
#include "report/text_parts.hpp"

namespace cubicheck {
namespace {

Timeline logged_timeline(const Diagnosis& one) {
  Timeline timeline{.name = "The logged window"};
  bool was_in_recovery = false;
  for (const WindowPoint& point : one.plot) {
    timeline.samples.push_back({point.at, point.cwnd, point.ssthresh, point.bytes_in_flight});
    if (point.follows_loss) {
      timeline.losses.push_back(point.at);
    }
    if (was_in_recovery) {
      timeline.recovery.back().until = point.at;
    } else if (point.is_in_recovery) {
      timeline.recovery.push_back({point.at, point.at});
    }
    was_in_recovery = point.is_in_recovery;
  }
  if (one.stall) {
    constexpr std::int64_t rounds_enlarged = 8;
    timeline.close_up = Period{one.stall->from, one.stall->from + one.stall->rtt * rounds_enlarged};
  }
  if (!one.findings.empty()) {
    timeline.violation = one.findings[0].at;
  }
  return timeline;
}

PageSection connection_section(const Diagnoses& all, const Diagnosis& one) {
  using namespace diagnosis_words;
  PageSection section{.heading = fmt::format("{}: {}", title(all, one), outcome(one)),
                      .paragraphs = {{figures(one)}, {one.summary, tone(one)}}};
  for (const std::string& line : finding_lines(one)) {
    section.paragraphs.push_back({line, tone(one)});
  }
  if (!one.cause.suspects.empty() && !one.is_receiver) {
    section.paragraphs.push_back({cause(one)});
    section.table.push_back({{"Replayed under"}, {"Against the logged window"}});
    for (const Suspect& suspect : one.cause.suspects) {
      const Tone emphasis = suspect.divergence ? Tone::plain : Tone::strong;
      section.table.push_back({{std::string{suspect.name}, emphasis}, {fate(suspect), emphasis}});
    }
  }
  if (!one.plot.empty()) {
    section.timelines.push_back(logged_timeline(one));
  }
  if (one.verdict(all.options.strict) == Verdict::violated) {
    section.preformatted = reproduce(all.options, one.file);
  }
  return section;
}

PageSection ranking_section(const Diagnoses& all) {
  PageSection section{.heading = "Connections, worst first"};
  for (const diagnosis_words::Row& row : diagnosis_words::ranking(all)) {
    section.table.emplace_back();
    for (const std::string& cell : row) {
      section.table.back().push_back({cell});
    }
  }
  std::size_t row = 0;
  for (const Diagnosis* one : all.ranked()) {
    section.table[++row][0].tone = diagnosis_words::tone(*one);
  }
  for (const UnreadableLog& log : all.unreadable) {
    section.paragraphs.push_back({log.message, Tone::bad});
  }
  return section;
}

}  // namespace

std::string to_html(const Diagnoses& diagnoses) {
  const Verdict verdict = diagnoses.verdict();
  Page page{
      .title = "cubicheck diagnose",
      .verdict = {fmt::format("{} ({})", name_of(verdict), diagnosis_words::totals(diagnoses)),
                  tone_of(verdict)}};
  if (diagnoses.connections.size() + diagnoses.unreadable.size() > 1) {
    page.sections.push_back(ranking_section(diagnoses));
  }
  for (const Diagnosis* one : diagnoses.ranked()) {
    if (!one->plot.empty() || one->verdict(true) != Verdict::holds) {
      page.sections.push_back(connection_section(diagnoses, *one));
    }
  }
  if (!diagnoses.warnings.empty()) {
    page.sections.push_back({.heading = "Warnings"});
    for (const std::string& warning : diagnoses.warnings) {
      page.sections.back().paragraphs.push_back({warning, Tone::caution});
    }
  }
  return to_html(page);
}

}  // namespace cubicheck
