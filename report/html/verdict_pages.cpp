#include "report/html/verdict_pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "network/lift.hpp"
#include "properties/words.hpp"
#include "report/text.hpp"
#include "report/text_parts.hpp"
#include "report/trace_table.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t close_up_events = 24;
constexpr std::size_t max_events_in_page_table = 2'000;
constexpr std::size_t max_mismatches_on_page = 10;

Toned verdict_of(Verdict verdict) {
  return {fmt::format("Verdict: {}", name_of(verdict)), tone_of(verdict)};
}

Toned status_cell(const Result& result) {
  return {std::string{name_of(result.status)}, tone_of(result)};
}

// The last rounds before the first bad event, unless they are most of the trace.
Timeline labels_for(const History& history, std::string name, const Counterexample* found) {
  Timeline labels{.name = std::move(name)};
  if (found != nullptr && found->event < history.size()) {
    labels.violation = history.event(found->event).now;
    if (found->stall || history.size() > 4 * close_up_events) {
      const std::size_t first = found->event - std::min(found->event, close_up_events);
      labels.close_up = {history.event(first).now, history.event(found->event).now};
    }
  }
  return labels;
}

Timeline timeline_of(const Counterexample& found) {
  return timeline_of(found.trace.history,
                     labels_for(found.trace.history, found.trace.controller_name, &found));
}

PageSection results_section(const Report& report) {
  PageSection section{.heading = "Properties",
                      .table = {{{"property"}, {"severity"}, {"engine"}, {"status"}, {"detail"}}}};
  for (const std::vector<const Result*>& group : report.by_property()) {
    for (const Result* result : group) {
      const bool is_first = result == group[0];
      section.table.push_back({{is_first ? std::string{result->property.name} : ""},
                               {is_first ? std::string{name_of(result->property.severity)} : ""},
                               {std::string{result->engine}},
                               status_cell(*result),
                               {detail_of(*result)}});
    }
  }
  return section;
}

// `result` has a counterexample.
PageSection violation_section(const Result& result) {
  const Counterexample& found = *result.counterexample;
  return {.heading = fmt::format("{} is violated under {} ({})", result.property.name,
                                 found.trace.controller_name, name_of(result.property.severity)),
          .paragraphs = {{std::string{result.property.statement}, Tone::strong},
                         {fmt::format("{}", fmt::join(found.explanation, " "))}},
          .preformatted = command_line(found.command)};
}

// The violated properties' best results, errors first.
std::vector<const Result*> violations_in(const Report& report) {
  std::vector<const Result*> violated;
  for (const std::vector<const Result*>& group : report.by_property()) {
    if (const Result& best = strongest(group); best.counterexample) {
      violated.push_back(&best);
    }
  }
  std::stable_sort(violated.begin(), violated.end(), [](const Result* a, const Result* b) {
    return std::pair{a->property.severity, !a->counterexample->stall} <
           std::pair{b->property.severity, !b->counterexample->stall};
  });
  return violated;
}

void add_assumptions(Page& page, std::span<const Report> reports) {
  if (const std::string text = assumptions_text(reports); !text.empty()) {
    page.sections.push_back({.heading = "Assumptions", .preformatted = text.substr(1)});
  }
}

// `subject` in the counterexample's world, for as long as the counterexample lasts.
Timeline timeline_in_world(const judge::Subject& subject, const Trace& trace) {
  constexpr std::int64_t max_calm_events = 20'000;
  const Schedule schedule =
      trace.schedule.value_or(lift_to_schedule(trace.connection, trace.history));
  const Time end = trace.history.event(trace.history.size() - 1).now;
  Timeline timeline{.name = subject.name, .caption = "in the same world"};
  TimelineRecorder recorder{timeline};
  const std::unique_ptr<Controller> controller = subject.make();
  Sender sender{*controller, recorder};
  sender.run(schedule, 0);
  sender.stop_after(max_calm_events);
  for (std::int64_t turn = 0; turn < max_calm_events && sender.now() < end; ++turn) {
    sender.play(healed(schedule.calm));
  }
  std::erase_if(timeline.samples, [&](const Sample& sample) { return sample.at > end; });
  return timeline;
}

PageSection matrix_section(const std::vector<Report>& reports) {
  PageSection section{.table = {{{"property"}, {"severity"}}}};
  std::vector<Toned> verdicts{{"verdict", Tone::strong}, {}};
  for (const Report& report : reports) {
    const std::size_t column = section.table[0].size();
    section.table[0].push_back({report.subject});
    verdicts.push_back({std::string{name_of(report.verdict())}, tone_of(report.verdict())});
    for (const std::vector<const Result*>& group : report.by_property()) {
      const Property& property = group[0]->property;
      auto row = std::find_if(section.table.begin(), section.table.end(),
                              [&](const auto& cells) { return cells[0].text == property.name; });
      if (row == section.table.end()) {
        row = section.table.insert(
            row, {{std::string{property.name}}, {std::string{name_of(property.severity)}}});
        row->resize(2 + reports.size());
      }
      (*row)[column] = status_cell(strongest(group));
    }
  }
  section.table.push_back(verdicts);
  return section;
}

}  // namespace

Page page_of(const Report& report) {
  Page page{"cubicheck: " + report.subject, verdict_of(report.verdict())};
  for (const Result* result : violations_in(report)) {
    const Counterexample& found = *result->counterexample;
    PageSection& section = page.sections.emplace_back(violation_section(*result));
    section.timelines = {timeline_of(found)};
    section.preformatted = trace_table(found.trace, found.event) + '\n' + section.preformatted;
  }
  page.sections.push_back(results_section(report));
  add_assumptions(page, {&report, 1});
  return page;
}

Page page_of(const Replay& replay) {
  const History& history = replay.trace.history;
  const std::vector<const Result*> violated = violations_in(replay.report);
  const Counterexample* worst = violated.empty() ? nullptr : &*violated[0]->counterexample;
  PageSection run{
      .paragraphs = {{replay.trace.note},
                     {fmt::format(
                         "{}; {} checked, {} differing.",
                         counted(static_cast<std::int64_t>(history.size()), "event"),
                         counted(static_cast<std::int64_t>(replay.values_checked), "expect value"),
                         replay.mismatches.size())}},
      .timelines = {timeline_of(history, labels_for(history, replay.report.subject, worst))}};
  for (std::size_t i = 0; i < std::min(replay.mismatches.size(), max_mismatches_on_page); ++i) {
    run.paragraphs.push_back({mismatch_text(replay, replay.mismatches[i]), Tone::bad});
  }
  Page page{"cubicheck replay: " + replay.path, verdict_of(replay.verdict()), {run}};
  for (const Result* result : violated) {
    page.sections.push_back(violation_section(*result));
  }
  page.sections.push_back(results_section(replay.report));
  if (history.size() <= max_events_in_page_table) {
    const auto marked = worst != nullptr ? std::optional{worst->event} : std::nullopt;
    page.sections.push_back(
        {.heading = "Events", .preformatted = trace_table(replay.trace, marked)});
  }
  return page;
}

Page page_of(const std::vector<Report>& reports, const std::vector<judge::Subject>& subjects) {
  const auto holding = std::count_if(reports.begin(), reports.end(), [](const Report& report) {
    return report.verdict() == Verdict::holds;
  });
  Page page{"cubicheck compare",
            {fmt::format("The verdict is \"holds\" for {} of {}", holding,
                         counted(std::ssize(reports), "subject"))},
            {matrix_section(reports)}};
  std::vector<std::string_view> drawn;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    for (const Result* result : violations_in(reports[i])) {
      PageSection& section = page.sections.emplace_back(violation_section(*result));
      // One world a property keeps the page light.
      if (std::find(drawn.begin(), drawn.end(), result->property.name) != drawn.end()) {
        continue;
      }
      drawn.push_back(result->property.name);
      const Counterexample& found = *result->counterexample;
      for (std::size_t other = 0; other < subjects.size(); ++other) {
        section.timelines.push_back(other == i ? timeline_of(found)
                                               : timeline_in_world(subjects[other], found.trace));
      }
    }
  }
  add_assumptions(page, reports);
  return page;
}

}  // namespace cubicheck
