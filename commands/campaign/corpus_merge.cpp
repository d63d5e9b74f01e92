#include "commands/campaign/corpus_merge.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <utility>

#include "base/os/files.hpp"
#include "commands/campaign/libfuzzer.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "fuzz/libfuzzer/window_coverage.hpp"
#include "judge/examiner.hpp"
#include "judge/profile.hpp"
#include "network/schedule_bytes.hpp"

namespace cubicheck::campaign {
namespace {

// libFuzzer gives its arguments to a shell unquoted, so it must not see the user's folder names.
std::string plain_name_for(const std::filesystem::path& folder) {
  return fmt::format("/proc/self/fd/{}", open(folder.c_str(), O_RDONLY | O_DIRECTORY));
}

}  // namespace

CorpusMerge::CorpusMerge(const OpenFolder& folder, std::filesystem::path scratch,
                         std::string measure_command)
    : folder_(folder),
      scratch_(std::move(scratch)),
      measure_command_(std::move(measure_command)),
      entries_(folder.corpus_entries()) {}

void CorpusMerge::run() const {
  os::make_folder(scratch_ / "needed");
  const std::string scratch = plain_name_for(scratch_);

  // It starts the fresh process as `cubicheck` and its own arguments. That name must lead to this
  // very program, and an argument that begins with two dashes is passed on unread.
  std::filesystem::create_symlink(fmt::format("/proc/{}/exe", getpid()), scratch_ / "cubicheck");
  const char* path = std::getenv("PATH");
  setenv("PATH", fmt::format("{}:{}", scratch, path != nullptr ? path : "/usr/bin:/bin").c_str(),
         1);
  std::vector<std::string> flags =
      libfuzzer_flags({"-merge=1", fmt::format("-merge_control_file={}/control", scratch),
                       scratch + "/needed", plain_name_for(folder_.corpus())});
  flags.insert(flags.begin(), fmt::format("-- {} --", measure_command_));
  drive_libfuzzer(flags, [](auto /*bytes*/) {});
}

// The control file starts with the number of inputs, and has a COV line for each that was run.
bool CorpusMerge::measured_everything() const {
  std::ifstream control{scratch_ / "control"};
  std::size_t inputs = 0;
  control >> inputs;
  std::size_t measured = 0;
  for (std::string line; std::getline(control, line);) {
    measured += line.starts_with("COV ") ? 1U : 0U;
  }
  return measured == inputs && inputs >= entries_.size();
}

bool CorpusMerge::finish(const std::string& log) const {
  // libFuzzer does not notice a failed write. Its last line counts the files that it meant to
  // write.
  const std::set<std::string> needed = corpus_entries_in(scratch_ / "needed");
  if (needed.empty() || std::ssize(needed) != number_after("MERGE-OUTER: ", log) ||
      !measured_everything()) {
    return false;
  }
  for (const std::string& name : entries_) {
    if (!needed.contains(name)) {
      std::filesystem::remove(folder_.corpus() / name);
    }
  }
  return true;
}

void measure_corpus(const std::string& folder, const judge::Subject& subject,
                    const std::vector<std::string>& flags) {
  const Ledger ledger = Folder{folder}.ledger();
  Criteria criteria{.parameters = from_named(ledger.parameters)};
  for (const Property& property : catalogue()) {
    if (std::any_of(ledger.records.begin(), ledger.records.end(), [&](const ShardRecord& record) {
          return record.properties.contains(std::string{property.name});
        })) {
      criteria.properties.push_back(property);
    }
  }
  const std::unique_ptr<Controller> controller = covered_controller(subject);
  Examiner examiner{*controller, excused(criteria, {})};
  drive_libfuzzer(flags, [&](std::span<const std::uint8_t> bytes) {
    const Schedule schedule = decode_schedule(bytes);
    try {
      examiner.run(schedule);
    } catch (const std::exception&) {
      // The search reports a broken controller. Here the entry just goes unmeasured.
      _exit(1);
    }
    cover_windows(examiner.history(), schedule.connection.mss);
  });
}

}  // namespace cubicheck::campaign
