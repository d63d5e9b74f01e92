#include "base/os/crash_guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace cubicheck::os {
namespace {

constexpr int guard_dismissed = -1;
constexpr int called_exit = -2;
constexpr int broken_controller_status = 2;

thread_local CrashGuard* guard_of_call = nullptr;
std::array<struct sigaction, NSIG> earlier_handlers;

// Lets the handler run after a stack overflow.
class SignalStack {
 public:
  SignalStack() {
    const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&stack, &earlier_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&earlier_, nullptr); }

 private:
  std::vector<char> memory_ = std::vector<char>(std::size_t{1} << 16U);
  stack_t earlier_{};
};

// Only the guarded thread writes it, so it needs no locked instruction.
void cross(std::atomic<std::uint64_t>& crossings) {
  crossings.store(crossings.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

}  // namespace

CrashGuard::CrashGuard(std::chrono::seconds patience, Reporter report)
    : patience_(patience), report_(std::move(report)) {
  static std::once_flag once;
  std::call_once(once, install_handlers);
  sem_init(&wake_, 0, 0);
  watcher_ = std::thread{[this] { watch(); }};
}

CrashGuard::~CrashGuard() {
  ending_ = guard_dismissed;
  sem_post(&wake_);
  watcher_.join();
  sem_destroy(&wake_);
}

CrashGuard::Call::Call(CrashGuard& guard) {
  thread_local const SignalStack stack;
  guard_of_call = &guard;
  cross(guard.crossings_);
}

CrashGuard::Call::~Call() { cross(std::exchange(guard_of_call, nullptr)->crossings_); }

void CrashGuard::install_handlers() {
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int signal) {
    hand_over(signal);
    sigaction(signal, &earlier_handlers.at(static_cast<std::size_t>(signal)), nullptr);
    static_cast<void>(raise(signal));
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) {
    sigaction(signal, &action, &earlier_handlers.at(static_cast<std::size_t>(signal)));
  }
  // The user's own status, 0 or 1, would read as a verdict.
  static_cast<void>(std::atexit([] { hand_over(called_exit); }));
}

void CrashGuard::hand_over(int ending) {
  if (guard_of_call != nullptr) {
    guard_of_call->ending_ = ending;
    sem_post(&guard_of_call->wake_);
    while (true) {
      pause();
    }
  }
}

void CrashGuard::watch() {
  // Counting ticks, rather than reading a clock, forgives time spent suspended.
  std::uint64_t last_seen = 0;
  std::chrono::seconds stuck{0};
  while (ending_ == 0) {
    timespec tick{};
    clock_gettime(CLOCK_MONOTONIC, &tick);
    ++tick.tv_sec;
    if (sem_clockwait(&wake_, CLOCK_MONOTONIC, &tick) == 0 || errno == EINTR) {
      continue;
    }
    const std::uint64_t crossings = crossings_;
    stuck = crossings % 2 == 1 && crossings == last_seen ? ++stuck : std::chrono::seconds{0};
    last_seen = crossings;
    if (stuck >= patience_) {
      end_process(fmt::format("hung: a call did not return in {} s", patience_.count()));
    }
  }
  if (const int ending = ending_; ending == called_exit) {
    end_process("called exit");
  } else if (ending != guard_dismissed) {
    end_process(fmt::format("crashed with signal {} ({})", ending, strsignal(ending)));
  }
}

void CrashGuard::end_process(const std::string& cause) const {
  // Of several threads that crash at once, one reports.
  static std::mutex reporting;
  reporting.lock();
  // In case the crash left the heap locked for this thread too.
  alarm(static_cast<unsigned>(patience_.count()));
  const std::string text = fmt::format("cubicheck: {}\n", report_(cause));
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
  _exit(broken_controller_status);
}

}  // namespace cubicheck::os
