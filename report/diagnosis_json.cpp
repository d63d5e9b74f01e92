#include <cmath>

#include "report/diagnosis.hpp"
#include "report/diagnosis_words.hpp"
#include "report/json_document.hpp"

namespace cubicheck {
namespace {

double in_ms(Time time) { return static_cast<double>(time.value) / 1e3; }

Json bytes_or_null(const std::optional<Bytes>& bytes) {
  return bytes ? Json(bytes->value) : Json();
}

Json logged_stall_json(const LoggedStall& stall) {
  return {{"last_loss_ms", stall.last_loss ? Json(in_ms(*stall.last_loss)) : Json()},
          {"start_ms", in_ms(stall.from)},
          {"duration_ms", in_ms(stall.duration())},
          {"rounds", stall.rounds},
          {"cwnd", stall.cwnd.value},
          {"rtt_ms", in_ms(stall.rtt)},
          {"state_flips", stall.state_flips},
          {"flip_period_ms", stall.flip_period ? Json(in_ms(*stall.flip_period)) : Json()},
          {"bytes_delivered", stall.delivered.value},
          {"bytes_forgone", std::round(stall.bytes_forgone())}};
}

Json cause_json(const Cause& cause) {
  Json divergences = Json::object();
  for (const Suspect& suspect : cause.suspects) {
    if (const std::optional<Departure>& first = suspect.divergence) {
      divergences[std::string{suspect.name}] = {{"event", first->event},
                                                {"time_ms", in_ms(first->at)},
                                                {"logged_cwnd", first->logged.value},
                                                {"model_cwnd", first->modelled.value}};
    }
  }
  return {{"explained_by", cause.explaining()}, {"diverges", divergences}};
}

Json connection_json(const Diagnosis& one, const DiagnoseOptions& options) {
  Json findings = Json::array();
  for (const LogFinding& finding : one.findings) {
    findings.push_back({{"property", finding.name},
                        {"severity", name_of(finding.severity)},
                        {"time_ms", in_ms(finding.at)},
                        {"explanation", finding.message},
                        {"reproduce", diagnosis_words::reproduce(options, one.file)}});
  }
  Json json{{"file", one.file},
            {"packets_sent", one.packets_sent},
            {"packets_lost", one.packets_lost},
            {"min_cwnd", bytes_or_null(one.min_cwnd)},
            {"max_cwnd", bytes_or_null(one.max_cwnd)},
            {"duration_ms", in_ms(one.duration)},
            {"stalled", one.stall.has_value()},
            {"condition", name_of(one.condition)},
            {"summary", one.summary},
            {"findings", findings}};
  if (one.stall) {
    json["stall"] = logged_stall_json(*one.stall);
  }
  if (!one.cause.suspects.empty()) {
    json["cause"] = cause_json(one.cause);
  }
  return json;
}

}  // namespace

std::string to_json(const Diagnoses& diagnoses) {
  Json connections = Json::array();
  for (const Diagnosis& one : diagnoses.connections) {
    connections.push_back(connection_json(one, diagnoses.options));
  }
  Json unreadable = Json::array();
  for (const UnreadableLog& log : diagnoses.unreadable) {
    unreadable.push_back({{"file", log.file}, {"error", log.message}});
  }
  return json_document({{"verdict", name_of(diagnoses.verdict())},
                        {"connections", connections},
                        {"unreadable", unreadable},
                        {"warnings", diagnoses.warnings}});
}

}  // namespace cubicheck
