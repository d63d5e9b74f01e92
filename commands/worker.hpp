#pragma once

#include <nlohmann/json.hpp>

#include "base/os/child.hpp"
#include "commands/selection.hpp"
#include "judge/tally.hpp"

// Work on a case in another process: libFuzzer never returns, and a campaign's memory must not
// build up. The process is this program, started afresh, since a copy made by fork alone would lack
// the threads of a user's library.
namespace cubicheck {

namespace judge {
void to_json(nlohmann::json& json, const Tally& tally);
void from_json(const nlohmann::json& json, Tally& tally);
}  // namespace judge

namespace commands {

using Message = nlohmann::json;

enum class Task : std::uint8_t { search, campaign_slice, corpus_merge };

// What a task is given. It sends messages, and ends with `end_work`.
struct Assignment {
  Case judged;
  Message details;
  // The flag that gives the same assignment to yet another process, and the other arguments.
  std::string flag;
  std::vector<std::string> more_arguments;
};

inline constexpr std::string_view worker_flag = "--worker=";

// What the file named by `worker_flag` holds. `judged` must have a selection.
[[nodiscard]] std::string encode_assignment(const Case& judged, Task task, const Message& details);
// The worker's `main`, which does not return, if any argument starts with `worker_flag`.
void serve_if_asked(std::vector<std::string> arguments);

void send_message(const Message& message);
[[noreturn]] void end_work(const std::exception* error = nullptr);

class Worker : public os::Child {
 public:
  // It judges those properties that `judged` still has.
  Worker(const Case& judged, Task task, const Message& details);

  [[nodiscard]] std::vector<Message> messages();
  // Why it ended with a status other than 0. `who` names it.
  [[nodiscard]] std::string cause_of_death(std::string_view who);
};

}  // namespace commands
}  // namespace cubicheck
