#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/descriptor.hpp"

namespace cubicheck::campaign {

struct Message {
  enum class Kind : char { progress = 'p', finding = 'f', error = 'e' };

  Kind kind;
  std::string text;
};

// A worker's line to the process that started it.
class Outbox {
 public:
  explicit Outbox(int descriptor) : descriptor_(descriptor) {}

  void send(Message::Kind kind, std::string_view text) const;
  // Runs `work`. An exception becomes a message and ends the process, so none unwinds through
  // libFuzzer or into the parent's code.
  void guard(const std::function<void()>& work) const;

 private:
  int descriptor_;
};

// Work in a child process, which ends with this object or this process.
class Worker {
 public:
  explicit Worker(const std::function<void(const Outbox&)>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  void stop();
  // As `waitpid` gives it, once the process has ended.
  [[nodiscard]] std::optional<int> status();
  // Those that have arrived whole since the last call.
  [[nodiscard]] std::vector<Message> messages();
  // The end of what it wrote to standard output and standard error.
  [[nodiscard]] std::string log_tail() const;
  // Ready to read when there is a message, or the process ends.
  [[nodiscard]] int inbox() const { return inbox_->get(); }

 private:
  os::Descriptor log_;
  std::optional<os::Descriptor> inbox_;
  std::string received_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace cubicheck::campaign
