#include "commands/worker.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "base/os/evidence.hpp"
#include "base/os/files.hpp"
#include "base/os/supervisor.hpp"
#include "commands/campaign/corpus_merge.hpp"
#include "commands/campaign/slice.hpp"
#include "commands/check/shards.hpp"
#include "commands/outputs.hpp"
#include "judge/result.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional{in.template get<T>()};
  }
};
// NOLINTEND(bugprone-macro-parentheses)

namespace cubicheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOptions, algorithm, idle_rule, shift_all_origins, rollback,
                                   fast_convergence)

void judge::to_json(nlohmann::json& json, const Tally& tally) {
  Tally::for_each_count(tally, [&](const char* key, std::int64_t count) { json[key] = count; });
  json["why_undecided"] = tally.why_undecided;
}

void judge::from_json(const nlohmann::json& json, Tally& tally) {
  Tally::for_each_count(tally, [&](const char* key, std::int64_t& count) { count = json.at(key); });
  tally.why_undecided = json.at("why_undecided");
}

namespace commands {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SubjectChoice, model, command, library, sources, compile_flags,
                                   ir)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CriteriaFlags, properties, rounds, profile, strict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, subject, flags, crash_folder, profile_text, recorded)

namespace {

// How the program, and the guard around a user's library, open an error.
constexpr std::string_view error_mark = "cubicheck: ";

// CBOR, because a path need not be UTF-8, and a budget need not be finite.
std::string encoded(const Message& message) {
  std::string bytes;
  Message::to_cbor(message, bytes);
  return bytes;
}

[[noreturn]] void carry_out(Task task, const std::function<Assignment()>& assign) {
  try {
    const Assignment assignment = assign();
    switch (task) {
      case Task::search:
        serve_shard(assignment);
      case Task::campaign_slice:
        campaign::serve_slice(assignment);
      case Task::corpus_merge:
        campaign::serve_corpus_merge(assignment);
    }
  } catch (const std::exception& error) {
    end_work(&error);
  }
  end_work();
}

}  // namespace

std::string encode_assignment(const Case& judged, Task task, const Message& details) {
  std::set<std::string> keys;
  for (const Property& property : judged.criteria.properties) {
    keys.insert(judge::key_of(property));
  }
  return encoded({{"selection", judged.selection.value()},
                  {"keys", keys},
                  {"task", task},
                  {"details", details}});
}

void serve_if_asked(std::vector<std::string> arguments) {
  const auto place = std::find_if(arguments.begin(), arguments.end(), [](const std::string& word) {
    return word.starts_with(worker_flag);
  });
  if (place == arguments.end()) {
    return;
  }
  const std::string flag = std::move(*place);
  arguments.erase(place);
  constexpr std::size_t max_bytes = std::size_t{16} << 20U;
  const Message given =
      Message::from_cbor(os::read_file(flag.substr(worker_flag.size()), max_bytes));
  carry_out(given.at("task"), [&] {
    Case judged = open_case(given.at("selection"));
    const std::set<std::string> keys = given.at("keys");
    std::erase_if(judged.criteria.properties, [&](const Property& property) {
      return !keys.contains(judge::key_of(property));
    });
    return Assignment{judged, given.at("details"), flag, arguments};
  });
}

void send_message(const Message& message) { os::Child::send(encoded(message)); }

void end_work(const std::exception* error) {
  if (error != nullptr) {
    fmt::print(stderr, "{}{}\n", error_mark, error->what());
  }
  os::exit_at_once(error != nullptr ? exit_status::bad_input : exit_status::success);
}

Worker::Worker(const Case& judged, Task task, const Message& details)
    : Child([&, assignment = judged.selection ? encode_assignment(judged, task, details) : ""] {
        if (judged.selection) {
          become_this_program(std::string{worker_flag}, assignment);
        }
        // Code that is linked into a user's own program can only be copied.
        carry_out(task, [&] { return Assignment{judged, details}; });
      }) {}

std::vector<Message> Worker::messages() {
  std::vector<Message> decoded;
  for (const std::string& bytes : receive()) {
    decoded.push_back(Message::from_cbor(bytes));
  }
  return decoded;
}

std::string Worker::cause_of_death(std::string_view who) {
  const int ending = status().value();
  std::string_view log = log_tail();
  std::string cause =
      fmt::format("{} ended early: {}", who,
                  WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending))
                                      : fmt::format("exit status {}", WEXITSTATUS(ending)));
  if (const std::size_t at = log.rfind(error_mark); at != std::string_view::npos) {
    cause = log.substr(at + error_mark.size());
    cause.erase(cause.find_last_not_of('\n') + 1);
    log = log.substr(0, at);
  }
  return log.empty() ? cause
                     : fmt::format("{}\nIts standard error:\n{}", cause, os::quoted_output(log));
}

}  // namespace commands
}  // namespace cubicheck
