// `check`, `compare`, `fuzz` and `prove`: the same run with different engines and subjects.

#include <filesystem>
#include <limits>
#include <memory>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "cli/command.hpp"
#include "cli/criteria_options.hpp"
#include "cli/output_options.hpp"
#include "cli/subject_options.hpp"
#include "cli/terminal.hpp"
#include "commands/check/check.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "model/quiche/idle_rule_parser.hpp"

namespace cubicheck {
namespace {

struct CheckArguments {
  SubjectOptions subject;
  CriteriaOptions criteria;
  OutputOptions output;
  CheckOptions check;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> runs;
  std::optional<double> seconds;
  std::string engine;
  std::vector<std::string> rules;

  void add_to(const Command& command, const std::string& time_help, bool searches = true) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    command.duration("--time", seconds, time_help);
    command.number("--seed", seed, 0, most,
                   searches ? "The same seed gives the same counterexample (default: 1)"
                            : "Has no effect: proofs are not random");
    if (searches) {
      command.number("--runs", runs, 1, most, "End each search after this many runs");
    }
    command.option("--out", "DIR", check.out,
                   "Where counterexamples go (default: counterexamples)");
    criteria.add_to(command);
    output.add_to(command);
  }

  [[nodiscard]] Report run(const judge::Subject& chosen) const {
    output.require_writable();
    CheckOptions options = check;
    options.libfuzzer &= why_libfuzzer_is_missing().empty();
    options.search.seed = static_cast<std::uint64_t>(seed.value_or(1));
    options.search.max_runs = runs.value_or(options.search.max_runs);
    options.search.seconds = seconds.value_or(runs ? 3600 : options.search.seconds);
    options.proof_seconds = seconds.value_or(options.proof_seconds);
    options.properties_were_named = !criteria.properties.empty();
    options.strict = criteria.strict;
    ProgressLine progress;
    options.progress = progress.callback();
    return cubicheck::check(chosen, criteria.criteria(chosen), options);
  }

  [[nodiscard]] int gate() {
    subject.crash_folder = check.out;
    const Report report = run(subject.subject());
    output.emit(report);
    return exit_status_of(report.verdict());
  }
};

const char* const budget_help =
    "Each engine's budget, such as 10, 90s or 8h (default: 3 s a search)";

void define_check(const Command& program) {
  const auto given = std::make_shared<CheckArguments>();
  const Command command =
      program.subcommand("check", "Run every engine on every property: the gate for CI");
  given->subject.add_to(command);
  given->add_to(command, budget_help);
  command.option("--corpus", "DIR", given->check.saved_traces,
                 "First replay the counterexamples saved in this folder");
  command.examples({"cubicheck check --idle-rule last-sent",
                    "cubicheck check --idle-rule 'min(now, recovery_start + now - last_ack)'"});
  command.action([given] { return given->gate(); });
}

int compare(const CheckArguments& given) {
  std::vector<std::string> rules = given.rules;
  if (rules.empty()) {
    for (const NamedIdleRule& rule : named_idle_rules) {
      rules.emplace_back(rule.name);
    }
  }
  std::vector<judge::Subject> subjects;
  subjects.reserve(rules.size());
  for (const std::string& rule : rules) {
    subjects.push_back(given.subject.subject(same_word(rule, "reno")
                                                 ? ModelOptions{.algorithm = Algorithm::reno}
                                                 : ModelOptions{.idle_rule = rule}));
  }
  std::vector<Report> reports;
  reports.reserve(subjects.size());
  for (const judge::Subject& subject : subjects) {
    reports.push_back(given.run(subject));
  }
  given.output.emit(reports, subjects);
  return exit_status::success;
}

void define_compare(const Command& program) {
  const auto given = std::make_shared<CheckArguments>();
  const Command command = program.subcommand("compare", "Check several idle rules, as one matrix");
  command.arguments("RULE", given->rules, "Names, expressions or reno (default: all six rules)",
                    false);
  given->subject.add_switches_to(command);
  given->add_to(command, budget_help);
  command.examples({"cubicheck compare last-sent last-activity"});
  command.action([given] { return compare(*given); });
}

int fuzz(CheckArguments& given) {
  if (given.engine == engine::libfuzzer && !why_libfuzzer_is_missing().empty()) {
    throw InputError{why_libfuzzer_is_missing()};
  }
  if (const std::string& corpus = given.check.search.corpus; !corpus.empty()) {
    if (!std::filesystem::is_directory(corpus)) {
      os::require_writable_folder(corpus);
      std::filesystem::create_directories(corpus);
    }
    given.check.saved_traces = corpus;
  }
  given.check.rapidcheck = given.engine != engine::libfuzzer;
  given.check.libfuzzer = given.engine != engine::rapidcheck;
  given.check.z3 = false;
  return given.gate();
}

void define_fuzz(const Command& program) {
  const auto given = std::make_shared<CheckArguments>();
  const Command command = program.subcommand("fuzz", "Search for violations, without proofs");
  command.choice("--engine", given->engine, {"rapidcheck", "libfuzzer"},
                 "Only this one (default: both)");
  command.option("--corpus", "DIR", given->check.search.corpus,
                 "Traces to replay first, and inputs that libFuzzer starts from and adds to");
  given->subject.add_to(command);
  given->add_to(command, budget_help);
  command.examples({"cubicheck fuzz --idle-rule last-sent --property escapes-minimum --seed 7"});
  command.action([given] { return fuzz(*given); });
}

void define_prove(const Command& program) {
  const auto given = std::make_shared<CheckArguments>();
  const Command command =
      program.subcommand("prove", "Prove properties of the built-in model with Z3");
  given->subject.add_to(command);
  given->add_to(command, "The solver's budget for all proofs (default: 60 s)", false);
  command.option("--emit-smt2", "DIR", given->check.emit_smt2,
                 "Write each proof's obligations as SMT-LIB, for another solver to check");
  command.examples({"cubicheck prove --idle-rule last-event --shift-all-origins --strict"});
  given->check.rapidcheck = false;
  given->check.libfuzzer = false;
  command.action([given] { return given->gate(); });
}

const Registration check_command{10, define_check};
const Registration compare_command{20, define_compare};
const Registration fuzz_command{30, define_fuzz};
const Registration prove_command{40, define_prove};

}  // namespace
}  // namespace cubicheck
