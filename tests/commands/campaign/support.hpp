#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <string>
#include <thread>

#include "commands/worker.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {

// A subject with several faults, which a few hundred runs find.
inline const std::string faulty_campaign =
    " --idle-rule last-sent --property no-future-boundary --property escapes-minimum"
    " --property no-idle-inflation-any-origin --jobs 2";
inline const std::string sound_campaign = " --controller reno --property minimum-window --jobs 2";

// A shell command that runs beside the test.
class BackgroundRun {
 public:
  BackgroundRun(const Scratch& scratch, const std::string& arguments) {
    const std::string line =
        fmt::format("cd '{}' && exec '{}' {} >../log 2>&1", scratch.path().string(),
                    build_path("cubicheck").string(), arguments);
    pid_ = fork();
    if (pid_ == 0) {
      execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
      _exit(127);
    }
  }
  BackgroundRun(const BackgroundRun&) = delete;
  BackgroundRun& operator=(const BackgroundRun&) = delete;
  ~BackgroundRun() { end(SIGKILL); }

  // Returns the status as a shell would give it.
  int end(int signal) {
    if (pid_ > 0) {
      kill(pid_, signal);
      waitpid(std::exchange(pid_, 0), &status_, 0);
    }
    return WIFSIGNALED(status_) ? 128 + WTERMSIG(status_) : WEXITSTATUS(status_);
  }

 private:
  pid_t pid_ = 0;
  int status_ = 0;
};

// Waits until the campaign in `folder` has saved some runs, and returns its status.
inline nlohmann::json status_once_under_way(const Scratch& scratch, const std::string& folder) {
  for (;;) {
    const Output status = scratch.cubicheck({"campaign", "status", folder, "--json"});
    if (status.status != 2 && status.json()["runs"] > 0) {
      return status.json();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

using FolderContents = std::map<std::string, std::string>;

// The files in and under `folder`, but for hidden ones, by relative path.
inline FolderContents contents_of(const std::filesystem::path& folder) {
  FolderContents files;
  std::error_code absent;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator{folder, absent}) {
    const std::string name = path.filename();
    if (name.starts_with('.')) {
      continue;
    }
    if (!is_directory(path)) {
      files[name] = read_text(path);
    }
    for (const auto& [below, content] : contents_of(path)) {
      files[fmt::format("{}/{}", name, below)] = content;
    }
  }
  return files;
}

// Has libFuzzer run the old rule with these flags, as a campaign's merge does. Returns its log.
inline std::string measure(const Scratch& scratch, const std::string& flags) {
  const commands::Case old_rule = commands::open_case(
      {{ModelOptions{.idle_rule = "last-sent"}},
       {{"no-future-boundary", "escapes-minimum", "no-idle-inflation-any-origin"}}});
  scratch.write("../assignment", encode_assignment(old_rule, commands::Task::corpus_merge, {}));
  return scratch.shell(fmt::format("cubicheck {}../assignment {}", commands::worker_flag, flags))
      .err;
}

// libFuzzer's count of what the inputs in that folder cover.
inline int coverage_of(const Scratch& scratch, const std::string& inputs) {
  const std::string log = measure(scratch, "-runs=0 " + inputs);
  return std::stoi(log.substr(log.rfind(" ft: ") + 5));
}

// Each finding must replay, with all of its `expect` values, and break its property.
inline void expect_findings_replay(const Scratch& scratch, const nlohmann::json& status) {
  for (const nlohmann::json& finding : status.at("findings")) {
    const Output replay = scratch.shell(finding["reproduce"].get<std::string>() + " --json");
    ASSERT_EQ(replay.status, 1) << finding << replay.err;
    EXPECT_EQ(replay.json()["mismatches"], 0) << finding;
    EXPECT_EQ(replay.result(finding["property"].get<std::string>())["status"], "violated");
  }
}

}  // namespace cubicheck::test
