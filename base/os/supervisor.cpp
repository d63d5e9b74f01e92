#include "base/os/supervisor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>

namespace cubicheck::os {
namespace {

constexpr int broken_controller_status = 2;
constexpr std::array relayed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGSYS};

pid_t supervised_process = 0;
Shelf* shelf_of_process = nullptr;

bool is_debugged() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "TracerPid:") {
  }
  return status >> word && word != "0";
}

void on_exit_called(int status, void* /*unused*/) {
  if (getpid() != supervised_process) {
    return;
  }
  // Other threads are still at work, so nothing may be destroyed under them.
  if (Notebook::Call::is_on_this_thread() || gettid() != getpid()) {
    _exit(status);
  }
  shelf_of_process->exit_status() = status & 0xFF;
}

void leave_no_core() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

[[noreturn]] void die_of(int signal) {
  leave_no_core();
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  static_cast<void>(raise(signal));
  _exit(128 + signal);
}

// One child, from the fork to its end.
class Watch {
 public:
  // Returns twice.
  explicit Watch(std::chrono::seconds patience) : patience_(patience) {
    sigemptyset(&received_);
    sigemptyset(&awaited_);
    sigaddset(&awaited_, SIGCHLD);
    for (const int signal : relayed_signals) {
      sigaddset(&awaited_, signal);
    }
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    sigprocmask(SIG_BLOCK, &awaited_, &earlier_mask_);
    const pid_t parent = getpid();
    child_ = fork();
    if (child_ < 0) {
      throw std::system_error{errno, std::generic_category(), "cannot supervise the controller"};
    }
    if (is_child()) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) {
        die_of(SIGKILL);
      }
      supervised_process = getpid();
      shelf_of_process = shelf_.release();
      on_exit(on_exit_called, nullptr);
    }
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr); }

  [[nodiscard]] bool is_child() const { return child_ == 0; }
  [[nodiscard]] int chosen_status() const { return shelf_->exit_status(); }

  // A signal that was meant for the program ends this process too.
  std::optional<Mishap> wait() {
    int status = 0;
    while (true) {
      siginfo_t signal{};
      const timespec second{.tv_sec = 1};
      if (sigtimedwait(&awaited_, &signal, &second) == SIGCHLD) {
        if (waitpid(child_, &status, WNOHANG) == child_) {
          return mishap_in(status);
        }
      } else if (signal.si_signo != 0) {
        relay(signal);
      } else if (const Shelf::Place* stuck = errno == EAGAIN ? tick() : nullptr) {
        kill(child_, SIGKILL);
        waitpid(child_, nullptr, 0);
        return Mishap{fmt::format("hung: a call did not return in {} s", patience_.count()),
                      {shelf_->read(*stuck)}};
      }
    }
  }

 private:
  struct Progress {
    std::uint64_t crossings = 0;
    std::chrono::seconds stuck{0};
  };

  void relay(const siginfo_t& signal) {
    sigaddset(&received_, signal.si_signo);
    // The terminal's signals reach the whole group by themselves.
    if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP) {
      kill(child_, signal.si_signo);
    }
  }

  // Counting ticks, rather than reading a clock, forgives time spent suspended.
  const Shelf::Place* tick() {
    for (auto progress = progress_.begin(); const Shelf::Place& place : shelf_->places()) {
      auto& [crossings, stuck] = *progress++;
      const bool is_same_call = crossings % 2 == 1 && crossings == place.crossings;
      stuck = std::chrono::seconds{is_same_call ? stuck.count() + 1 : 0};
      crossings = place.crossings;
      if (stuck >= patience_) {
        return &place;
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::optional<Mishap> mishap_in(int status) const {
    const auto is_in_call = [](const Shelf::Place& place) { return place.crossings % 2 == 1; };
    const std::span places = shelf_->places();
    const bool any_in_call = std::any_of(places.begin(), places.end(), is_in_call);
    Mishap mishap;
    if (WIFSIGNALED(status)) {
      const int signal = WTERMSIG(status);
      const bool is_fault = std::count(fault_signals.begin(), fault_signals.end(), signal) > 0;
      if (sigismember(&received_, signal) == 1 || (!is_fault && !any_in_call)) {
        die_of(signal);
      }
      mishap.cause = fmt::format("crashed with signal {} ({})", signal, strsignal(signal));
    } else if (chosen_status() >= 0) {
      return {};
    } else {
      mishap.cause = fmt::format("called exit, with status {}", WEXITSTATUS(status));
    }
    mishap.cause += any_in_call ? "" : ", while no call to it was under way";
    for (const Shelf::Place& place : places) {
      if (any_in_call ? is_in_call(place) : place.size > 0) {
        mishap.notes.push_back(shelf_->read(place));
      }
    }
    return mishap;
  }

  std::chrono::seconds patience_;
  std::unique_ptr<Shelf> shelf_ = std::make_unique<Shelf>();
  std::vector<Progress> progress_{shelf_->places().size()};
  sigset_t awaited_{};
  sigset_t received_{};
  sigset_t earlier_mask_{};
  pid_t child_ = 0;
};

std::optional<Mishap> mishap_or_same_end(std::chrono::seconds patience) {
  Watch watch{patience};
  if (watch.is_child()) {
    return {};
  }
  std::optional<Mishap> mishap = watch.wait();
  if (!mishap) {
    _exit(watch.chosen_status());
  }
  return mishap;
}

}  // namespace

Shelf* supervise(std::chrono::seconds patience,
                 const std::function<std::string(const Mishap&)>& report) {
  if (getpid() == supervised_process) {
    return shelf_of_process;
  }
  if (is_debugged()) {
    return nullptr;
  }
  const std::optional<Mishap> mishap = mishap_or_same_end(patience);
  if (!mishap) {
    return shelf_of_process;
  }
  std::string text;
  try {
    text = report(*mishap);
  } catch (const std::exception& error) {
    text = fmt::format("the controller {}, and its report failed: {}", mishap->cause, error.what());
  }
  static_cast<void>(std::fprintf(stderr, "cubicheck: %s\n", text.c_str()));
  exit_at_once(broken_controller_status);
}

std::optional<Mishap> try_in_child(std::chrono::seconds patience,
                                   const std::function<void()>& work) {
  Watch watch{patience};
  if (!watch.is_child()) {
    return watch.wait();
  }
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  leave_no_core();
  try {
    work();
  } catch (...) {
    exit_at_once(1);
  }
  exit_at_once(0);
}

void exit_at_once(int status) {
  if (getpid() == supervised_process) {
    shelf_of_process->exit_status() = status & 0xFF;
  }
  _exit(status);
}

}  // namespace cubicheck::os
