// `campaign run`, `status` and `merge`.

#include <cmath>
#include <csignal>
#include <memory>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "cli/command.hpp"
#include "cli/criteria_options.hpp"
#include "cli/output_options.hpp"
#include "cli/subject_options.hpp"
#include "cli/terminal.hpp"
#include "commands/campaign/campaign.hpp"
#include "commands/campaign/corpus_merge.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "fuzz/search.hpp"
#include "report/campaign.hpp"

namespace cubicheck {
namespace {

struct CampaignArguments {
  std::string folder;
  std::vector<std::string> folders;
  std::vector<std::string> libfuzzer_flags;
  SubjectOptions subject;
  CriteriaOptions criteria;
  std::optional<double> seconds;
  std::optional<std::int64_t> runs;
  std::optional<std::int64_t> jobs;
  std::optional<std::int64_t> seed;
  std::string shard = "1/1";
  std::string engine;
  bool json = false;
  std::string junit;

  void add_output_to(const Command& command) {
    const Command group = command.group("Output");
    group.flag("--json", json, "Print one JSON object instead of text");
    group.option("--junit", "FILE", junit, "Also write JUnit XML");
  }

  void add_verdict_to(const Command& command) {
    command.flag("--strict", criteria.strict, "Fail on warnings too");
    add_output_to(command);
  }

  [[nodiscard]] int report(const std::function<campaign::Summary()>& work) const {
    os::require_writable_file(junit);
    campaign::Summary summary = work();
    summary.report.strict = criteria.strict;
    print(json ? to_json(summary) : to_text(summary, stdout_style()));
    if (!junit.empty()) {
      os::write_file(junit, to_junit({to_suite(summary)}));
    }
    return exit_status_of(summary.verdict());
  }
};

volatile std::sig_atomic_t campaign_was_interrupted = 0;

std::vector<std::string_view> campaign_engines(const std::string& chosen) {
  const std::string missing = why_libfuzzer_is_missing();
  if (chosen == engine::libfuzzer && !missing.empty()) {
    throw InputError{missing};
  }
  if (chosen.empty() && missing.empty()) {
    return {engine::rapidcheck, engine::libfuzzer};
  }
  return {chosen == engine::libfuzzer ? engine::libfuzzer : engine::rapidcheck};
}

std::string measure_command(const std::string& folder, const judge::Subject& subject) {
  std::vector<std::string> words{"campaign", "measure", std::filesystem::absolute(folder)};
  words.insert(words.end(), subject.arguments.begin(), subject.arguments.end());
  return command_line(words).substr(command_line({}).size());
}

campaign::Summary run_campaign(const CampaignArguments& given) {
  constexpr double seconds_between_logged_lines = 60;
  const judge::Subject subject = given.subject.subject();
  ProgressLine line;
  const campaign::Options options{
      .folder = given.folder,
      .engines = campaign_engines(given.engine),
      .jobs = given.jobs.value_or(0),
      .budget = {static_cast<std::int64_t>(std::ceil(given.seconds.value_or(3600) * 1000)),
                 given.runs.value_or(campaign::max_count)},
      .shard = campaign::parse_shard(given.shard),
      .seed = given.seed.value_or(1),
      .measure_command = measure_command(given.folder, subject),
      .should_stop = [] { return campaign_was_interrupted != 0; },
      .progress =
          [&line, draw = line.callback(), since = Stopwatch{}](const auto& progress) mutable {
            if (draw) {
              draw(progress_text(progress));
            } else if (since.seconds() >= seconds_between_logged_lines) {
              line.log(progress_text(progress));
              since = {};
            }
          },
      .notice = [&line](std::string_view text) { line.log(text); }};
  for (const int request : {SIGINT, SIGTERM}) {
    static_cast<void>(std::signal(request, [](int) { campaign_was_interrupted = 1; }));
  }
  return campaign::run(subject, given.criteria.criteria(subject), options);
}

void define_campaign_run(const Command& parent) {
  const auto given = std::make_shared<CampaignArguments>();
  const Command command = parent.subcommand("run", "Start a campaign, or resume it");
  command.argument("DIR", given->folder, "The campaign's folder");
  command.duration("--time", given->seconds, "How long to search, such as 90s or 8h (default: 1h)");
  command.number("--runs", given->runs, 1, campaign::max_count, "End after this many runs");
  command.number("--jobs", given->jobs, 1, 256, "Searches at once (default: one for each core)");
  command.option("--shard", "I/N", given->shard, "Be the Ith of N independent searches");
  command.number("--seed", given->seed, 0, campaign::max_seed,
                 "The same for all shards (default: 1)");
  command.choice("--engine", given->engine, {"rapidcheck", "libfuzzer"},
                 "Only this one (default: both)");
  given->subject.add_to(command);
  given->criteria.add_to(command);
  given->add_output_to(command);
  command.examples({"cubicheck campaign run nightly --time 8h --idle-rule last-sent"});
  command.action([given] {
    given->subject.crash_folder = given->folder + "/crashes";
    return given->report([&] { return run_campaign(*given); });
  });
}

void define_campaign_status(const Command& parent) {
  const auto given = std::make_shared<CampaignArguments>();
  const Command command = parent.subcommand("status", "Show a campaign, running or not");
  command.arguments("DIR", given->folders, "Its folder, or those of its shards");
  given->add_verdict_to(command);
  command.examples({"cubicheck campaign status nightly"});
  command.action(
      [given] { return given->report([&] { return campaign::read_summary(given->folders); }); });
}

void define_campaign_merge(const Command& parent) {
  const auto given = std::make_shared<CampaignArguments>();
  const Command command = parent.subcommand("merge", "Join shards into one campaign");
  command.argument("INTO", given->folder, "The folder to add to, which may be new");
  command.arguments("DIR", given->folders, "The folders to read");
  given->add_verdict_to(command);
  command.examples({"cubicheck campaign merge all shard-1 shard-2"});
  command.action([given] {
    return given->report([&] { return campaign::merge(given->folder, given->folders); });
  });
}

// What libFuzzer's merge starts, to see what each corpus entry covers.
void define_campaign_measure(const Command& parent) {
  const auto given = std::make_shared<CampaignArguments>();
  const Command command = parent.internal_subcommand("measure");
  command.argument("DIR", given->folder, "The campaign's folder");
  command.arguments("FLAG", given->libfuzzer_flags, "For libFuzzer");
  given->subject.add_to(command);
  command.action([given]() -> int {
    given->subject.crash_folder = given->folder + "/crashes";
    campaign::measure_corpus(given->folder, given->subject.subject(), given->libfuzzer_flags);
  });
}

void define_campaign(const Command& program) {
  const Command command = program.subcommand("campaign", "Long, parallel, resumable search");
  define_campaign_run(command);
  define_campaign_status(command);
  define_campaign_merge(command);
  define_campaign_measure(command);
}

const Registration campaign_command{90, define_campaign};

}  // namespace
}  // namespace cubicheck
