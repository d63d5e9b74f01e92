// The one process that writes to a campaign: it hands slices to workers and saves what they send.

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <list>
#include <random>

#include "base/errors.hpp"
#include "commands/campaign/campaign.hpp"
#include "commands/campaign/corpus_merge.hpp"
#include "commands/campaign/libfuzzer.hpp"
#include "commands/campaign/resume.hpp"
#include "commands/campaign/slice.hpp"
#include "fuzz/child_log.hpp"
#include "fuzz/search.hpp"

namespace cubicheck::campaign {
namespace {

constexpr double max_slice_seconds = 10;
constexpr double seconds_between_saves = 1;
constexpr double max_final_merge_seconds = 5;
// The corpus is merged whenever it has grown by half, and by this many entries.
constexpr std::int64_t least_growth_merged = 100;

std::int64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::uint64_t next_slice_seed(const ShardRecord& record) {
  std::seed_seq mixer{record.seed, record.seed >> 32U, record.shard.index, record.shard.count,
                      record.slices};
  std::array<std::uint32_t, 2> halves{};
  mixer.generate(halves.begin(), halves.end());
  return std::uint64_t{halves[0]} << 32U | halves[1];
}

struct Job {
  std::filesystem::path scratch;
  // Unset for a slice.
  std::optional<CorpusMerge> merge;
  std::int64_t runs_left = 0;
  bool may_be_cut = false;
  std::optional<Worker> worker;
};

class Supervisor {
 public:
  Supervisor(const judge::Subject& subject, const Criteria& criteria, const Options& options)
      : subject_(subject),
        options_(options),
        max_jobs_(options.jobs > 0 ? options.jobs : usable_cores()),
        folder_(options.folder),
        state_(resume(folder_, subject, criteria, options)),
        record_(state_.ledger.record(options.shard, options.seed)),
        at_start_(record_),
        unassigned_runs_(state_.criteria.properties.empty() ? 0 : record_.left.runs),
        deadline_(static_cast<double>(record_.left.milliseconds) / 1000) {}

  Summary run() {
    folder_.begin(state_.ledger);
    count_corpus();
    while (!options_.should_stop() && start_jobs()) {
      attend();
    }
    if (!options_.should_stop() && uses_libfuzzer() && corpus_ > record_.corpus_after_merge) {
      deadline_ = clock_.seconds() + max_final_merge_seconds;
      start_merge();
    }
    while (!jobs_.empty()) {
      attend();
    }
    if (!options_.should_stop()) {
      record_.left = {};
    }
    folder_.collect_all();
    folder_.save(state_.ledger);
    return summarize(state_.ledger, state_.findings, folder_.corpus_entries().size(), false);
  }

 private:
  [[nodiscard]] bool uses_libfuzzer() const {
    return std::count(options_.engines.begin(), options_.engines.end(), engine::libfuzzer) > 0;
  }

  void count_corpus() { corpus_ = std::ssize(folder_.corpus_entries()); }

  // Returns whether anything is running.
  bool start_jobs() {
    while (std::ssize(jobs_) < max_jobs_ && unassigned_runs_ > 0 && clock_.seconds() < deadline_) {
      const bool is_merging =
          std::any_of(jobs_.begin(), jobs_.end(), [](const Job& job) { return job.merge; });
      if (uses_libfuzzer() && !is_merging && slices_started_ > 0 &&
          corpus_ >= record_.corpus_after_merge * 3 / 2 + least_growth_merged) {
        start_merge();
      } else {
        start_slice();
      }
    }
    return !jobs_.empty();
  }

  Job& new_job() {
    std::filesystem::path scratch = folder_.make_scratch(fmt::format("{}", ++jobs_started_));
    Job& job = jobs_.emplace_back();
    job.scratch = std::filesystem::absolute(scratch);
    return job;
  }

  void start_merge() {
    Job& job = new_job();
    job.may_be_cut = true;
    job.merge.emplace(folder_, job.scratch, options_.measure_command);
    job.worker.emplace([&](const Outbox& /*outbox*/) { job.merge->run(); });
  }

  // Even a small budget is cut so that each engine has a turn.
  void start_slice() {
    const double now = clock_.seconds();
    const auto jobs = static_cast<double>(max_jobs_);
    Job& job = new_job();
    job.runs_left = std::min(unassigned_runs_, record_.budget.runs / (2 * max_jobs_) + 1);
    unassigned_runs_ -= job.runs_left;
    Slice slice{.engine = options_.engines[slices_started_++ % options_.engines.size()],
                .seed = next_slice_seed(record_),
                .max_runs = job.runs_left,
                .seconds = std::min(max_slice_seconds,
                                    static_cast<double>(record_.budget.milliseconds) / 4000),
                .seconds_to_deadline = deadline_ - now,
                .polishing_debt = std::max(0.0, polishing_seconds_ / jobs - now * polishing_share),
                .corpus = std::filesystem::absolute(folder_.corpus()),
                .corpus_entries = corpus_,
                .scratch = job.scratch};
    for (const auto& [name, finding] : state_.findings) {
      slice.violated.insert(finding.trace.property);
    }
    ++record_.slices;
    job.worker.emplace(
        [&](const Outbox& outbox) { search_slice(subject_, state_.criteria, slice, outbox); });
  }

  // Waits briefly for the workers, and takes what they have to give.
  void attend() {
    std::vector<pollfd> inboxes;
    for (const Job& job : jobs_) {
      inboxes.push_back({job.worker->inbox(), POLLIN});
    }
    poll(inboxes.data(), inboxes.size(), 100);
    // An inbox closes just before its process ends, and a chatty one should not keep this busy.
    poll(nullptr, 0, 5);
    jobs_.remove_if([&](Job& job) { return has_ended(job); });
    keep_accounts();
  }

  bool has_ended(Job& job) {
    Worker& worker = *job.worker;
    receive(job);
    if (options_.should_stop() || (job.may_be_cut && clock_.seconds() >= deadline_)) {
      worker.stop();
    }
    const std::optional<int> status = worker.status();
    record_.coverage = std::max(record_.coverage, number_after(" ft: ", worker.log_tail()));
    if (!status) {
      return false;
    }
    receive(job);
    // Such as by the kernel, for want of memory. The next slice takes over.
    const bool was_killed = WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL;
    if (job.merge) {
      end_merge(*job.merge, worker, was_killed);
    } else if (*status != 0 && !was_killed && !options_.should_stop()) {
      throw InputError{death_of("a search", *status, worker.log_tail()).cause};
    }
    unassigned_runs_ += job.runs_left;
    folder_.collect(job.scratch);
    count_corpus();
    return true;
  }

  void end_merge(const CorpusMerge& merge, const Worker& worker, bool was_killed) {
    if (was_killed) {
      return;
    }
    if (!merge.finish(worker.log_tail())) {
      options_.notice("libFuzzer's merge did not finish, so the corpus stays as it is");
    }
    count_corpus();
    record_.corpus_after_merge = corpus_;
  }

  void receive(Job& job) {
    for (const auto& [kind, text] : job.worker->messages()) {
      if (kind == Message::Kind::progress) {
        count_runs(job, SliceProgress::parse(text));
      } else if (kind == Message::Kind::finding) {
        keep(text.substr(0, text.find('\n')), text.substr(text.find('\n') + 1));
      } else if (!job.merge && !options_.should_stop()) {
        throw InputError{text};
      }
    }
  }

  void count_runs(Job& job, const SliceProgress& progress) {
    job.runs_left -= progress.runs;
    job.may_be_cut = progress.may_be_cut;
    record_.total.runs += progress.runs;
    polishing_seconds_ += progress.polishing_seconds;
    for (std::size_t i = 0; i < progress.evidence.size(); ++i) {
      record_.properties[std::string{state_.criteria.properties[i].name}].add(progress.evidence[i]);
    }
  }

  void keep(const std::string& name, const std::string& text) {
    const bool is_new = !state_.findings.contains(name);
    const std::string path = folder_.finding_path(name);
    try {
      folder_.keep(state_.findings, name, {path, text});
    } catch (const InputError& error) {
      // It may have taken hours to find.
      throw InputError{
          is_new ? fmt::format("{}\nThis is the trace that it would hold:\n{}", error.what(), text)
                 : error.what()};
    }
    if (is_new) {
      options_.notice("found " + path);
    }
  }

  void keep_accounts() {
    const double now = clock_.seconds();
    const auto milliseconds = static_cast<std::int64_t>(now * 1000);
    record_.total.milliseconds = at_start_.total.milliseconds + milliseconds;
    // Something is left until the run has tidied up.
    record_.left = {std::max<std::int64_t>(at_start_.left.milliseconds - milliseconds, 1),
                    std::max<std::int64_t>(
                        at_start_.left.runs - (record_.total.runs - at_start_.total.runs), 0)};
    if (now >= saved_at_ + seconds_between_saves) {
      record_.runs_per_second = static_cast<std::int64_t>(
          static_cast<double>(record_.total.runs - saved_runs_) / (now - saved_at_));
      folder_.save(state_.ledger);
      saved_at_ = now;
      saved_runs_ = record_.total.runs;
    }
    options_.progress({record_.total, record_.left, record_.runs_per_second, record_.coverage,
                       corpus_, std::ssize(state_.findings)});
  }

  const judge::Subject& subject_;
  const Options& options_;
  const std::int64_t max_jobs_;
  const OpenFolder folder_;
  Start state_;
  ShardRecord& record_;
  const ShardRecord at_start_;
  const Stopwatch clock_;
  std::list<Job> jobs_;
  std::int64_t unassigned_runs_;
  double deadline_;
  std::size_t jobs_started_ = 0;
  std::size_t slices_started_ = 0;
  std::int64_t corpus_ = 0;
  double polishing_seconds_ = 0;
  double saved_at_ = 0;
  std::int64_t saved_runs_ = at_start_.total.runs;
};

}  // namespace

Summary run(const judge::Subject& subject, const Criteria& criteria, const Options& options) {
  return Supervisor{subject, criteria, options}.run();
}

}  // namespace cubicheck::campaign
