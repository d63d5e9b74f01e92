#pragma once

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace cubicheck::os {

// Watches calls into a user's code in this process. If one crashes, exits or hangs, nothing can be
// unwound, so the guard prints a report and ends the process with status 2.
//
// The report is written by the guard's own thread: the one that crashed may have no stack left, or
// hold its allocator's lock.
class CrashGuard {
 public:
  // Makes the report from what happened, as a predicate: "crashed with signal 11".
  using Reporter = std::function<std::string(const std::string& cause)>;

  CrashGuard(std::chrono::seconds patience, Reporter report);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  // For as long as this lives, the thread is in the user's code.
  class Call {
   public:
    explicit Call(CrashGuard& guard);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();
  };

 private:
  static void install_handlers();
  // Does not return if this thread is in a `Call`.
  static void hand_over(int ending);
  void watch();
  [[noreturn]] void end_process(const std::string& cause) const;

  std::chrono::seconds patience_;
  Reporter report_;
  // Odd during a call.
  std::atomic<std::uint64_t> crossings_ = 0;
  // A signal's number, or one of the values in the source file.
  std::atomic<int> ending_ = 0;
  sem_t wake_{};
  std::thread watcher_;
};

}  // namespace cubicheck::os
