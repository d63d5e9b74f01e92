#include "commands/check/libfuzzer_search.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/libfuzzer/covered_model.hpp"
#include "judge/deadline.hpp"

namespace cubicheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SearchOptions, seed, seconds, max_runs, corpus, max_events)

namespace fuzz {

// A schedule travels as the header of a trace.
void to_json(nlohmann::json& json, const Found& found) {
  json = {{"tally", found.tally}, {"seconds", found.seconds}};
  if (found.violation) {
    json["violation"] = formats::header_line(
        {.connection = found.violation->connection, .schedule = found.violation});
  }
}

void from_json(const nlohmann::json& json, Found& found) {
  found = {json.at("tally"), json.at("seconds")};
  if (json.contains("violation")) {
    std::istringstream header{json.at("violation").get<std::string>()};
    found.violation = formats::read_trace(header, "libFuzzer's schedule").schedule;
  }
}

}  // namespace fuzz

namespace commands {

LibFuzzerSearch::LibFuzzerSearch(const Case& judged, const SearchOptions& options,
                                 std::string crash_folder)
    : options_(options),
      crash_folder_(std::move(crash_folder)),
      worker_(judged, Task::search, fuzz::with_default_budget(options, judged.subject.is_slow)) {}

void LibFuzzerSearch::attend() {
  for (const Message& message : worker_.messages()) {
    if (message.is_number()) {
      runs_ = message;
    } else {
      found_ = message.get<std::vector<fuzz::Found>>();
    }
  }
}

std::vector<fuzz::Found> LibFuzzerSearch::finish() {
  for (bool has_ended = false; !has_ended && !found_;) {
    os::Child::await(std::array<const os::Child*, 1>{&worker_}, 100);
    has_ended = worker_.status().has_value();
    attend();
    if (options_.progress) {
      options_.progress(runs_, clock_.seconds());
    }
  }
  if (!found_) {
    throw InputError{
        fmt::format("{}\nlibFuzzer's input is saved as {}.", worker_.cause_of_death("libFuzzer"),
                    os::save_evidence(crash_folder_, "crash", ".bin", worker_.slate()))};
  }
  return *found_;
}

void serve_libfuzzer_search(const Assignment& assignment) {
  constexpr double seconds_between_reports = 0.1;
  SearchOptions options = assignment.details;
  options.progress = [reported = 0.0](std::int64_t runs, double seconds) mutable {
    if (seconds >= reported + seconds_between_reports) {
      send_message(runs);
      reported = seconds;
    }
  };
  std::optional<fuzz::PropertySearch> search;
  search.emplace(covered_controller(judge::within(assignment.judged.subject, options.seconds)),
                 assignment.judged.criteria);
  fuzz::search_with_libfuzzer(
      options, std::ref(*search), search->repertoire(),
      {.flags = {"-verbosity=0", "-exact_artifact_path=/dev/null"},
       .on_input =
           [](std::span<const std::uint8_t> bytes) {
             os::Child::write_slate({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
           },
       .finish =
           [&](const std::exception* error) {
             if (error == nullptr) {
               const Message found = search->found();
               // A user's controller may yet break as it is closed.
               search.reset();
               send_message(found);
             }
             end_work(error);
           }});
}

}  // namespace commands
}  // namespace cubicheck
