#include <fmt/format.h>

#include "commands/diagnose/command.hpp"
#include "commands/diagnose/view_words.hpp"
#include "commands/views/data.hpp"
#include "commands/views/results.hpp"
#include "judge/gate.hpp"

namespace cubicheck::diagnose {
namespace {

using commands::or_null;
using report::Json;
using report::Shown;

// Among more connections than this, only those with something wrong get more than their row.
constexpr std::size_t max_connections_in_full = 3;

double in_ms(Time time) { return static_cast<double>(time.value) / 1e3; }

Json in_ms(const std::optional<Time>& time) { return time ? Json(in_ms(*time)) : Json(); }

Json stall_data(const LoggedStall& stall) {
  return {{"last_loss_ms", in_ms(stall.last_loss)},
          {"start_ms", in_ms(stall.from)},
          {"duration_ms", in_ms(stall.duration())},
          {"rounds", stall.rounds},
          {"cwnd", stall.cwnd.value},
          {"rtt_ms", in_ms(stall.rtt)},
          {"state_flips", stall.state_flips},
          {"flip_period_ms", in_ms(stall.flip_period)},
          {"bytes_delivered", stall.delivered.value},
          {"bytes_forgone", std::round(stall.bytes_forgone())}};
}

Json cause_data(const Cause& cause) {
  Json divergences = Json::object();
  for (const Candidate& candidate : cause.candidates) {
    if (const std::optional<judge::Divergence>& first = candidate.divergence) {
      divergences[std::string{candidate.name}] = {{"event", first->events},
                                                  {"time_ms", in_ms(first->at)},
                                                  {"logged_cwnd", first->other_cwnd.value},
                                                  {"model_cwnd", first->cwnd.value}};
    }
  }
  return {{"explained_by", cause.explaining()}, {"diverges", divergences}};
}

Json connection_data(const Diagnosis& one, const DiagnoseOptions& options) {
  Json json{{"file", one.file},
            {"packets_sent", one.packets_sent},
            {"packets_lost", one.packets_lost},
            {"min_cwnd", or_null(one.min_cwnd)},
            {"max_cwnd", or_null(one.max_cwnd)},
            {"duration_ms", in_ms(one.duration)},
            {"stalled", one.stall.has_value()},
            {"condition", name_of(one.condition)},
            {"summary", one.summary},
            {"findings", Json::array()}};
  for (const LogFinding& finding : one.findings) {
    json["findings"].push_back({{"property", finding.name},
                                {"severity", name_of(finding.severity)},
                                {"time_ms", in_ms(finding.at)},
                                {"explanation", finding.message},
                                {"reproduce", command_line(words::reproduce(options, one.file))}});
  }
  if (one.stall) {
    json["stall"] = stall_data(*one.stall);
  }
  if (!one.cause.candidates.empty()) {
    json["cause"] = cause_data(one.cause);
  }
  return json;
}

// A receiver's trace with no metrics leaves nothing open if its file has the sender's too.
bool has_its_sender(const Diagnoses& all, const Diagnosis& one) {
  return one.is_receiver &&
         std::any_of(all.connections.begin(), all.connections.end(), [&](const Diagnosis& other) {
           return other.file == one.file && !other.is_receiver && other.max_cwnd;
         });
}

// A check for each connection, in their order, and then for each file that could not be read.
Report report_of(const Diagnoses& all) {
  Report report{.subject = "diagnose", .strict = all.options.strict};
  for (const Diagnosis& one : all.connections) {
    Check& check =
        report.checks.emplace_back(Check{words::title(all, one), Status::nothing_found, one.summary,
                                         Severity::error, words::reproduce(all.options, one.file)});
    const auto gravest = std::min_element(
        one.findings.begin(), one.findings.end(),
        [](const LogFinding& a, const LogFinding& b) { return a.severity < b.severity; });
    if (gravest != one.findings.end()) {
      check = {check.name, Status::violated, gravest->message, gravest->severity, check.command};
    }
    if (one.condition == Condition::unknown &&
        judge::effect_of(report, check) != judge::Effect::fails) {
      check.status = has_its_sender(all, one) ? Status::not_applicable : Status::inconclusive;
      check.message = one.summary;
    }
  }
  for (const UnreadableLog& log : all.unreadable) {
    report.checks.push_back({log.file, Status::inconclusive, log.message, Severity::error,
                             words::reproduce(all.options, log.file)});
  }
  return report;
}

Tone tone_of(const Check& check) {
  return check.status == Status::nothing_found
             ? Tone::good
             : commands::tone_of(Result{{.severity = check.severity}, {}, check.status});
}

report::Timeline logged_timeline(const Diagnosis& one) {
  report::Timeline timeline{.name = "The logged window"};
  if (one.stall) {
    constexpr std::int64_t rounds_enlarged = 8;
    timeline.close_up = {one.stall->from.value,
                         (one.stall->from + one.stall->rtt * rounds_enlarged).value};
  }
  if (!one.findings.empty()) {
    timeline.violation = one.findings[0].at.value;
  }
  const auto if_set = [](const std::optional<Bytes>& bytes) {
    return bytes ? std::optional{bytes->value} : std::nullopt;
  };
  bool was_in_recovery = false;
  for (const WindowPoint& point : one.plot) {
    if (point.follows_loss) {
      timeline.losses.push_back(point.at.value);
    }
    if (was_in_recovery) {
      timeline.recovery.back().until = point.at.value;
    } else if (point.is_in_recovery) {
      timeline.recovery.push_back({point.at.value, point.at.value});
    }
    was_in_recovery = point.is_in_recovery;
    timeline.add(
        {point.at.value, point.cwnd.value, if_set(point.ssthresh), if_set(point.bytes_in_flight)});
  }
  return timeline;
}

void add_connection(report::Document& document, const Diagnosis& one, const Check& check,
                    Shown shown) {
  const Tone tone = tone_of(check);
  document.add(report::Heading{{fmt::format("{}: {}", check.name, words::outcome(one)), tone}},
               shown);
  document.add(report::Paragraph{{words::figures(one)}}, shown);
  document.add(report::Paragraph{{one.summary}}, shown);
  for (const std::string& line : words::finding_lines(one)) {
    document.add(report::Paragraph{{line, tone}}, shown);
  }
  if (one.max_cwnd && !one.is_receiver) {
    document.add(report::Paragraph{{words::cause(one)}}, shown);
    report::Table fates{"ll"};
    for (const Candidate& candidate : one.cause.candidates) {
      const Tone emphasis = candidate.divergence ? Tone::plain : Tone::strong;
      fates.rows.push_back(
          {{std::string{candidate.name}, emphasis}, {words::fate(candidate), emphasis}});
    }
    document.add(fates, shown);
  }
  if (!one.plot.empty()) {
    document.add(report::Timelines{{logged_timeline(one)}});
  }
  if (check.status == Status::violated) {
    document.add(report::Command{"Reproduce", check.command}, shown);
  }
}

}  // namespace

report::Document view(const Diagnoses& diagnoses) {
  const Report report = report_of(diagnoses);
  const auto check_of = [&](const Diagnosis* one) -> const Check& {
    return report.checks[static_cast<std::size_t>(one - diagnoses.connections.data())];
  };
  report::Document document{.title = "cubicheck diagnose",
                            .warnings = diagnoses.warnings,
                            .suites = {commands::suite_of(report)}};
  commands::set_verdict(document, report.verdict(), "", words::totals(diagnoses));
  document.data.update({{"connections", Json::array()},
                        {"unreadable", Json::array()},
                        {"warnings", diagnoses.warnings}});
  for (const Diagnosis& one : diagnoses.connections) {
    document.data["connections"].push_back(connection_data(one, diagnoses.options));
  }

  const std::vector<const Diagnosis*> ranked = diagnoses.ranked();
  report::Table ranking{
      "lrrrrrl",
      {{"Result"}, {"Stall"}, {"Sent"}, {"Lost"}, {"Window"}, {"Duration"}, {"Connection"}}};
  for (const Diagnosis* one : ranked) {
    ranking.rows.push_back({{std::string{words::outcome(*one)}, tone_of(check_of(one))},
                            {one->stall ? roughly(one->stall->duration()) : "-"},
                            {fmt::to_string(one->packets_sent)},
                            {fmt::to_string(one->packets_lost)},
                            {words::window_range(*one)},
                            {roughly(one->duration)},
                            {check_of(one).name}});
  }
  for (const UnreadableLog& log : diagnoses.unreadable) {
    ranking.rows.push_back(
        {{"unreadable", Tone::bad}, {"-"}, {"-"}, {"-"}, {"-"}, {"-"}, {log.file}});
    document.notices.push_back(log.message);
    document.add(report::Paragraph{{log.message, Tone::bad}}, Shown::on_page);
    document.data["unreadable"].push_back({{"file", log.file}, {"error", log.message}});
  }
  if (ranking.rows.size() > 1) {
    document.add(ranking);
  }
  for (const Diagnosis* one : ranked) {
    if (ranked.size() <= max_connections_in_full || check_of(one).status != Status::nothing_found) {
      add_connection(document, *one, check_of(one), Shown::always);
    } else if (!one->plot.empty()) {
      add_connection(document, *one, check_of(one), Shown::on_page);
    }
  }
  return document;
}

}  // namespace cubicheck::diagnose
