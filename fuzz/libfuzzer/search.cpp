#include "fuzz/libfuzzer/search.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "base/os/supervisor.hpp"
#include "fuzz/child_log.hpp"
#include "fuzz/libfuzzer/covered_model.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "fuzz/libfuzzer/window_coverage.hpp"
#include "judge/examiner.hpp"
#include "network/schedule_bytes.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t max_properties = 128;

std::vector<std::string> flags_for(const SearchOptions& options) {
  std::vector<std::string> flags =
      libfuzzer_flags({libfuzzer_seed_flag(options.seed), "-verbosity=0", "-close_fd_mask=2",
                       "-exact_artifact_path=/dev/null"});
  if (!options.corpus.empty()) {
    flags.push_back(options.corpus.starts_with('-') ? "./" + options.corpus : options.corpus);
  }
  return flags;
}

// By now libFuzzer writes to a copy of standard error, so `file` gets a user's library's words
// only.
void keep_only_next_errors(int file) {
  static const bool is_redirected = dup2(file, STDERR_FILENO) >= 0;
  if (is_redirected && lseek(file, 0, SEEK_END) > 0) {
    [[maybe_unused]] const int status = ftruncate(file, 0);
  }
}

std::string cause_of_death(int status, int errors_file) {
  const std::string errors = end_of_file(errors_file, 16'384);
  const Death death = death_of("libFuzzer", status, errors);
  return death.last_words.empty() ? death.cause
                                  : fmt::format("{}\nIts standard error:\n{}", death.cause,
                                                os::quoted_output(death.last_words));
}

}  // namespace

// What the child leaves for the parent, however it ends.
struct LibFuzzerSearch::Shared {
  struct Input {
    std::array<std::uint8_t, max_fuzz_input_bytes> bytes;
    std::size_t size;

    void assign(std::span<const std::uint8_t> data) {
      size = std::min(data.size(), bytes.size());
      std::copy_n(data.begin(), size, bytes.begin());
    }
    [[nodiscard]] Schedule schedule() const { return decode_schedule({bytes.data(), size}); }
  };

  std::atomic<std::int64_t> runs;
  bool is_finished;
  Input current;
  std::array<Tally, max_properties> tallies;
  std::array<Input, max_properties> violations;
  std::array<char, 16384> error;
};

LibFuzzerSearch::LibFuzzerSearch(judge::Subject subject, Criteria criteria, SearchOptions options)
    : subject_(std::move(subject)), criteria_(std::move(criteria)), options_(std::move(options)) {
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error{errno, std::generic_category(), "cannot start libFuzzer"};
  }
  shared_ = new (memory) Shared{};
  child_errors_ = memfd_create("controller-errors", MFD_CLOEXEC);
  fcntl(child_errors_, F_SETFL, O_APPEND);
  const pid_t parent = getpid();
  child_ = fork();
  if (child_ < 0) {
    throw std::system_error{errno, std::generic_category(), "cannot start libFuzzer"};
  }
  if (child_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
      _exit(1);
    }
    run_child();
  }
}

LibFuzzerSearch::~LibFuzzerSearch() {
  if (child_ > 0) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }
  close(child_errors_);
  munmap(shared_, sizeof(Shared));
}

void LibFuzzerSearch::run_child() {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(subject_.model ? nowhere : child_errors_, STDERR_FILENO);

  std::unique_ptr<Controller> controller;
  const auto end = [&](std::string_view error) {
    error.copy(shared_->error.data(), shared_->error.size() - 1);
    shared_->is_finished = true;
    controller.reset();
    os::exit_at_once(0);
  };
  try {
    controller = covered_controller(subject_);
    Examiner examiner{*controller, criteria_};
    std::size_t open = criteria_.properties.size();
    const auto test = [&](std::span<const std::uint8_t> data) {
      shared_->current.assign(data);
      if (!subject_.model) {
        keep_only_next_errors(child_errors_);
      }
      const Schedule schedule = shared_->current.schedule();
      const std::vector<RunResult>& findings = examiner.run(schedule);
      cover_windows(examiner.history(), schedule.connection.mss);
      const double now = clock_.seconds();
      for (std::size_t i = 0; i < findings.size(); ++i) {
        if (shared_->tallies.at(i).add(findings[i], now)) {
          shared_->violations.at(i) = shared_->current;
          examiner.retire(i);
          --open;
        }
      }
      if (++shared_->runs >= options_.max_runs || open == 0 || now >= options_.seconds) {
        end({});
      }
    };
    // An exception must not unwind through libFuzzer.
    drive_libfuzzer(flags_for(options_), [&](std::span<const std::uint8_t> data) {
      try {
        test(data);
      } catch (const std::exception& error) {
        end(error.what());
      }
    });
  } catch (const std::exception& error) {
    end(error.what());
  }
  _exit(1);
}

std::vector<SearchResult> LibFuzzerSearch::finish() {
  int status = 0;
  while (waitpid(child_, &status, options_.progress ? WNOHANG : 0) == 0) {
    options_.progress(shared_->runs, clock_.seconds());
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  child_ = 0;
  if (shared_->error[0] != '\0' || !shared_->is_finished) {
    const std::string cause =
        shared_->is_finished ? shared_->error.data() : cause_of_death(status, child_errors_);
    const Shared::Input& input = shared_->current;
    const std::string bytes(input.bytes.begin(), input.bytes.begin() + input.size);
    throw InputError{fmt::format("{}\nlibFuzzer's input, in run {}, is saved as {}.", cause,
                                 shared_->runs + 1,
                                 os::save_evidence("counterexamples", "crash", ".bin", bytes))};
  }
  std::vector<SearchResult> results(criteria_.properties.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].tally = shared_->tallies.at(i);
    if (results[i].tally.is_violated) {
      results[i].violation = shared_->violations.at(i).schedule();
    }
  }
  return results;
}

}  // namespace cubicheck
