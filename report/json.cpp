#include "report/json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "formats/trace_file.hpp"
#include "report/json_document.hpp"
#include "report/style.hpp"

namespace cubicheck {
namespace {

Json stall_json(const Stall& stall) {
  Json json{{"lead_in_events", stall.lead_in}, {"forever", stall.lasso.has_value()}};
  if (stall.lasso) {
    json["lasso"] = {{"stem_events", stall.lasso->stem_events},
                     {"loop_events", stall.lasso->loop_events},
                     {"period_us", stall.lasso->period.value}};
  } else {
    json["ends"] = stall.ends;
    json["rounds"] = stall.rounds;
    json["duration_us"] = stall.duration.value;
  }
  return json;
}

Json report_json(const Report& report, Verdict verdict) {
  Json results = Json::array();
  for (const Result& result : report.results) {
    results.push_back(result_json(result));
  }
  return {{"subject", report.subject}, {"verdict", name_of(verdict)}, {"results", results}};
}

}  // namespace

void add_excuse(Json& json, const Property& property) {
  if (!property.excuse.empty()) {
    json["excuse"] = property.excuse;
    json["waived"] = property.is_waived;
  }
}

Json result_json(const Result& result) {
  Json json{{"property", result.property.name},
            {"engine", result.engine},
            {"severity", name_of(result.property.severity)},
            {"status", name_of(result.status)},
            {"seconds", std::round(result.seconds * 1e6) / 1e6}};
  add_excuse(json, result.property);
  if (!result.reason.empty()) {
    json["reason"] = result.reason;
  }
  if (result.status == Status::proved) {
    json["assumptions"] = result.assumptions;
  }
  if (result.budget) {
    json["runs"] = result.budget->runs;
    json["seed"] = result.budget->seed;
    json["premise_met"] = result.budget->premise_met;
  }
  if (result.rounds > 0 && !result.counterexample) {
    json[result.status == Status::proved ? "rounds_proved" : "rounds_seen"] = result.rounds;
  }
  if (result.counterexample) {
    const Counterexample& found = *result.counterexample;
    json["counterexample"] = found.path;
    json["first_bad_event"] = found.event + 1;
    json["explanation"] = fmt::format("{}", fmt::join(found.explanation, " "));
    json["reproduce"] = command_line(found.command);
    if (found.stall) {
      json["stall"] = stall_json(*found.stall);
    }
  }
  return json;
}

std::string json_document(const Json& body) {
  Json document{{"version", 1}};
  document.update(body);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_json(const Report& report) {
  return json_document(report_json(report, report.verdict()));
}

std::string to_json(const Replay& replay) {
  Json json = report_json(replay.report, replay.verdict());
  json["events"] = replay.trace.history.size();
  json["values_checked"] = replay.values_checked;
  json["mismatches"] = replay.mismatches.size();
  if (!replay.mismatches.empty()) {
    const Mismatch& first = replay.mismatches[0];
    const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
    json["first_mismatch"] = {{"line", first.line},
                              {"field", name_of(first.expected.field)},
                              {"expected", or_null(first.expected.value)},
                              {"actual", or_null(first.actual)}};
  }
  return json_document(json);
}

std::string to_json(const std::vector<Report>& reports) {
  Json subjects = Json::array();
  for (const Report& report : reports) {
    subjects.push_back(report_json(report, report.verdict()));
  }
  return json_document({{"subjects", subjects}});
}

}  // namespace cubicheck
