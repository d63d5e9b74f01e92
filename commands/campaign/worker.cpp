#include "commands/campaign/worker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/os/supervisor.hpp"
#include "fuzz/child_log.hpp"

namespace cubicheck::campaign {
namespace {

constexpr const char* cannot_start_worker = "cannot start a worker";

}  // namespace

void Outbox::send(Message::Kind kind, std::string_view text) const {
  const std::string framed = static_cast<char>(kind) + std::string{text} + '\0';
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) {
      os::exit_at_once(1);
    }
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

void Outbox::guard(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::exception& error) {
    send(Message::Kind::error, error.what());
    os::exit_at_once(1);
  }
}

Worker::Worker(const std::function<void(const Outbox&)>& work)
    : log_(memfd_create("log", MFD_CLOEXEC), cannot_start_worker) {
  std::array ends{-1, -1};
  const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
  inbox_.emplace(has_pipe ? ends[0] : -1, cannot_start_worker);
  const os::Descriptor outbox{ends[1], cannot_start_worker};
  fcntl(inbox(), F_SETFL, O_NONBLOCK);

  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) {
    throw std::system_error{errno, std::generic_category(), cannot_start_worker};
  }
  // In a group of its own, it does not hear Ctrl-C, and what it starts can be stopped with it.
  setpgid(pid_, pid_);
  if (pid_ > 0) {
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) {
    dup2(log_.get(), STDOUT_FILENO);
    dup2(log_.get(), STDERR_FILENO);
    const Outbox line{outbox.get()};
    line.guard([&] { work(line); });
  }
  os::exit_at_once(0);
}

void Worker::stop() {
  if (!status_) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, &status_.emplace(), 0);
  }
}

std::optional<int> Worker::status() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) != 0) {
    status_ = status;
  }
  return status_;
}

std::vector<Message> Worker::messages() {
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(inbox(), block.data(), block.size())) > 0;) {
    received_.append(block.data(), static_cast<std::size_t>(size));
  }
  std::vector<Message> messages;
  for (std::size_t end = 0; (end = received_.find('\0')) != std::string::npos;) {
    messages.push_back({static_cast<Message::Kind>(received_[0]), received_.substr(1, end - 1)});
    received_.erase(0, end + 1);
  }
  return messages;
}

std::string Worker::log_tail() const { return end_of_file(log_.get(), 4096); }

}  // namespace cubicheck::campaign
