// `simulate`: downloads over a simulated path.

#include <limits>
#include <memory>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "base/words.hpp"
#include "cli/command.hpp"
#include "cli/criteria_options.hpp"
#include "cli/output_options.hpp"
#include "cli/subject_options.hpp"
#include "cli/terminal.hpp"
#include "commands/simulate/simulation.hpp"
#include "formats/qlog/writer.hpp"
#include "formats/scenario.hpp"
#include "formats/trace_file.hpp"
#include "report/simulation.hpp"

namespace cubicheck {
namespace {

struct SimulateArguments {
  std::string scenario;
  std::vector<std::string> sets;
  std::vector<std::string> sweeps;
  std::vector<std::string> against;
  std::optional<std::int64_t> runs;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> jobs;
  std::optional<std::int64_t> shown;
  std::string csv;
  std::string trace;
  std::string qlog;
  std::string out;
  SubjectOptions subject;
  CriteriaOptions criteria;
  OutputOptions output;

  [[nodiscard]] formats::Sweep sweep() const {
    return scenario.empty()
               ? formats::parse_sweep(formats::built_in_scenario_text("incident"), "incident", sets,
                                      sweeps)
               : formats::parse_sweep(formats::scenario_text(scenario), scenario, sets, sweeps);
  }

  [[nodiscard]] std::vector<JudgedSubject> subjects() const {
    std::vector<JudgedSubject> judged;
    const auto add = [&](const judge::Subject& one) {
      judged.push_back({one, criteria.criteria(one)});
    };
    add(subject.subject());
    for (const std::string& rule : against) {
      ModelOptions model = judged[0].subject.model.value_or(ModelOptions{});
      const bool is_reno = same_word(rule, "reno");
      model.algorithm = is_reno ? Algorithm::reno : Algorithm::cubic;
      model.idle_rule = is_reno ? default_idle_rule : rule;
      add(judge::model_subject(model));
    }
    return judged;
  }

  void require_writable(const formats::Sweep& points) const {
    if (points.points.size() > 1 && !(trace.empty() && qlog.empty())) {
      throw InputError{"--trace and --qlog save one run: choose its point with --set, not --sweep"};
    }
    output.require_writable();
    for (const std::string& path : {csv, trace, qlog}) {
      os::require_writable_file(path);
    }
    if (!out.empty()) {
      os::require_writable_folder(out);
    }
  }

  [[nodiscard]] Simulation run() const {
    const formats::Sweep points = sweep();
    require_writable(points);
    ProgressLine progress;
    SimulationOptions options{.threads = jobs.value_or(0),
                              .shown = shown,
                              .strict = criteria.strict,
                              .progress = progress.callback()};
    options.runs = runs.value_or(std::max(options.runs, shown.value_or(0)));
    options.seed = static_cast<std::uint64_t>(seed.value_or(1));
    return simulate(points, subjects(), options);
  }
};

int run_simulate(const SimulateArguments& given) {
  Simulation simulation = given.run();
  if (!given.out.empty()) {
    save_violations(simulation, given.out);
  }
  given.output.emit(simulation);
  if (!given.csv.empty()) {
    os::write_file(given.csv, to_csv(simulation));
  }
  const auto save_shown = [&](const std::string& path, std::string (*format)(const Trace&)) {
    if (const Series& first = simulation.series[0]; !path.empty()) {
      os::write_file(path, format(trace_of_run(first, simulation.seed, first.shown)));
    }
  };
  save_shown(given.trace, formats::to_jsonl);
  save_shown(given.qlog, formats::to_qlog);
  return exit_status_of(simulation.verdict());
}

void define_simulate(const Command& program) {
  const auto given = std::make_shared<SimulateArguments>();
  const Command command = program.subcommand("simulate", "Run downloads over a simulated path");
  command.argument("SCENARIO", given->scenario,
                   "A TOML file or a built-in scenario's name (default: incident)", false);
  command.number("--runs", given->runs, 1, 1'000'000, "How many downloads (default: 100)");
  command.number("--seed", given->seed, 0, std::numeric_limits<std::int64_t>::max(),
                 "The same seed gives the same runs (default: 1)");
  command.number("--jobs", given->jobs, 1, 256, "Threads (default: one a core)");
  command.option("--set", "KEY=VALUE", given->sets,
                 "Override a key of the scenario; may be repeated");
  command.option("--sweep", "KEY=A,B,C", given->sweeps,
                 "One row for each value; may be repeated, for every combination");
  given->subject.add_to(command);
  command.group("Subject").option(
      "--against", "RULE", given->against,
      "Also run this idle rule, or reno, side by side; may be repeated");
  given->criteria.add_to(command);
  given->output.add_to(command);
  const Command output = command.group("Output");
  output.option("--csv", "FILE", given->csv, "Also write the table as CSV");
  output.number("--show", given->shown, 1, 1'000'000,
                "The run to plot and save (default: the first that fails, or the median)");
  output.option("--trace", "FILE", given->trace, "Save that run as a trace");
  output.option("--qlog", "FILE", given->qlog, "Save that run as qlog");
  output.option("--out", "DIR", given->out, "Save the first run that violates each property");
  command.examples(
      {"cubicheck simulate --idle-rule last-sent --against last-activity --html incident.html",
       "cubicheck simulate satellite --set path.rtt=700ms --sweep loss.rate=0%,0.1%"});
  command.action([given] { return run_simulate(*given); });
}

const Registration simulate_command{70, define_simulate};

}  // namespace
}  // namespace cubicheck
