#include "adapters/process_controller.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/words.hpp"
#include "formats/json_fields.hpp"
#include "formats/trace_file.hpp"

namespace cubicheck::adapters {
namespace {

// An unsigned number that has wrapped is a finding about the controller, not a fault of protocol.
std::int64_t reported_number(const json::Value& value, std::string_view key, std::int64_t least) {
  const bool is_huge = value.is_number() && value.get<double>() > max_reported;
  return is_huge && (value.is_number_unsigned() || key == "ssthresh")
             ? max_reported
             : json::as_integer(value, key, least, max_reported);
}

std::optional<std::int64_t> reported_if_set(const json::Value& answer, std::string_view key,
                                            std::int64_t least) {
  const json::Value* value = json::find(answer, key);
  if (value == nullptr || value->is_null()) {
    return {};
  }
  return reported_number(*value, key, least);
}

Observation<> observation_in(const json::Value& answer) {
  Observation<> seen{.cwnd = {reported_number(json::require(answer, "cwnd"), "cwnd", 0)}};
  if (const auto bytes = reported_if_set(answer, "ssthresh", 0); bytes && *bytes < max_reported) {
    seen.ssthresh = {true, {*bytes}};
  }
  if (const auto time = reported_if_set(answer, "recovery_start", -max_reported)) {
    seen.recovery_start = {true, {*time}};
  }
  return seen;
}

// Names that a later version may know are passed over.
Features events_taken(const json::Value& names) {
  Features features = 0;
  for (const json::Value& name : names) {
    if (!name.is_string()) {
      throw InputError{R"("events" must be a list of names)"};
    }
    const KindOfEvent* kind = kind_named(lowered(name.get<std::string>()));
    features |= kind != nullptr ? kind->needs : 0;
  }
  return features;
}

Features features_in(const json::Value& answer) {
  const json::Value* events = json::find(answer, "events");
  return (json::find(answer, "ssthresh") != nullptr ? feature::ssthresh : 0) |
         (json::find(answer, "recovery_start") != nullptr ? feature::recovery_start : 0) |
         (events != nullptr && !events->is_null() ? events_taken(json::list(answer, "events")) : 0);
}

template <class Read>
auto read_answer(std::string_view line, const Read& read) {
  try {
    return read(json::parse_object(line));
  } catch (const InputError& error) {
    throw InputError{
        fmt::format("gave a bad answer ({}): {:?}", error.what(), line.substr(0, 200))};
  }
}

}  // namespace

Observation<> ProcessController::open(const Trace& header, Features& features) {
  return read_answer(process_.ask(formats::header_line(header) + '\n'),
                     [&](const json::Value& answer) {
                       features = features_in(answer);
                       return observation_in(answer);
                     });
}

Observation<> ProcessController::deliver(const Event& event) {
  const std::string_view answer = process_.ask(formats::event_line(event) + '\n');
  if (answer != last_answer_) {
    last_seen_ = read_answer(answer, observation_in);
    last_answer_ = answer;
  }
  return last_seen_;
}

}  // namespace cubicheck::adapters
