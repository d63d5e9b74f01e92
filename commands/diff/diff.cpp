#include "commands/diff/diff.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "base/os/files.hpp"
#include "base/stopwatch.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/loop.hpp"
#include "fuzz/minimize.hpp"
#include "judge/deadline.hpp"

namespace cubicheck::commands {
namespace {

// Two controllers, with what runs them side by side.
struct Pair {
  Pair(const judge::Subject& subject, const judge::Subject& other, Tolerance tolerance,
       double seconds)
      : first(judge::within(subject, seconds).make()),
        second(judge::within(other, seconds).make()),
        both(*first, *second, tolerance) {}

  std::unique_ptr<Controller> first;
  std::unique_ptr<Controller> second;
  SideBySide both;
};

std::optional<Schedule> search_for_parting(const judge::Subject& subject,
                                           const judge::Subject& other, const DiffOptions& options,
                                           Diff& result) {
  Pair pair{subject, other, options.tolerance, options.search.seconds};
  std::optional<Schedule> parting;
  const Features features = fuzz::Repertoire::of(*pair.first, {}).features &
                            fuzz::Repertoire::of(*pair.second, {}).features;
  result.seed = options.search.seed;
  result.runs = fuzz::search_with_rapidcheck(
      fuzz::with_default_budget(options.search, subject.is_slow || other.is_slow),
      [&](Schedule schedule) {
        schedule.connection.hystart &= options.may_use_hystart;
        parting = pair.both.run(schedule) ? std::optional{schedule} : std::nullopt;
        result.events += pair.both.history().size();
        return parting ? nullptr : &pair.both.history();
      },
      {.features = features, .has_bottlenecks = (features & feature::pacing_rate) != 0});
  return parting;
}

Schedule shrink_parting(const judge::Subject& subject, const judge::Subject& other,
                        const DiffOptions& options, const Schedule& parting) {
  Pair pair{subject, other, options.tolerance, seconds_to_minimize(options.search.seconds)};
  return shrink_schedule(parting, [&](const Schedule& tried) -> std::optional<std::size_t> {
    try {
      const std::optional<judge::Divergence> divergence = pair.both.run(tried);
      return divergence ? std::optional{divergence->events} : std::nullopt;
    } catch (const judge::OutOfTime&) {
      return {};
    }
  });
}

}  // namespace

Diff diff(const judge::Subject& subject, const judge::Subject& other, const DiffOptions& options) {
  const Stopwatch clock;
  Diff result{.subject = subject.name,
              .other = other.name,
              .tolerance = options.tolerance,
              .path = options.trace_path};
  Trace events;
  if (result.path.empty()) {
    os::require_writable_folder(options.out);
    const std::optional<Schedule> parting = search_for_parting(subject, other, options, result);
    if (!parting) {
      result.seconds = clock.seconds();
      return result;
    }
    events.schedule = shrink_parting(subject, other, options, *parting);
  } else {
    events = formats::read_trace_file(result.path);
    result.runs = 1;
    result.events = events.history.size();
    result.warnings = events.warnings;
  }

  Pair pair{subject, other, options.tolerance, HUGE_VAL};
  if (result.seed && pair.both.run(*events.schedule)) {
    events.connection = events.schedule->connection;
    events.bottleneck = events.schedule->bottleneck;
    events.history = pair.both.history();
  }
  result.divergence = pair.both.replay(events);
  if (result.divergence) {
    result.trace = trace_of(subject, pair.first->features(), events.connection);
    result.trace.schedule = events.schedule;
    result.trace.history = pair.both.history();
    result.trace.bottleneck = events.bottleneck;
    result.trace.note =
        fmt::format("The {} differs under {}.",
                    result.divergence->pacing_rates ? "pacing rate" : "window", other.name);
    if (result.seed) {
      result.path =
          os::save_evidence(options.out, "diff", ".jsonl", formats::to_jsonl(result.trace));
    }
  } else if (result.seed) {
    throw InputError{fmt::format("{} or {} is not deterministic: a difference did not recur",
                                 subject.name, other.name)};
  }
  result.seconds = clock.seconds();
  return result;
}

report::Document run_diff(const DiffRequest& request, const Progress& progress) {
  if (!request.subject.is_given() && !request.other.is_given()) {
    throw InputError{
        "diff needs two subjects, and only one of them may be the default: name one, as in "
        "--controller-cmd COMMAND or --against-idle-rule last-sent"};
  }
  DiffOptions options = request.options;
  options.tolerance = parse_tolerance(request.tolerance);
  options.may_use_hystart = !request.no_hystart;
  options.search = request.budget.search_options();
  if (progress) {
    options.search.progress = [&](std::int64_t runs, double seconds) {
      progress(fmt::format("diff: {} runs, {:.1f} s", runs, seconds));
    };
  }
  const SubjectChoice subject = request.subject.choice();
  const SubjectChoice against = request.other.choice();
  for (const SubjectChoice& choice : {subject, against}) {
    require_safe(request.output, {}, {options.trace_path}, {choice});
  }
  const Case first = open_subject(subject, options.out);
  const Case second = open_subject(against, options.out);

  Diff result = diff(first.subject, second.subject, options);
  result.command = {"diff", as_argument(result.path)};
  for (const std::vector<std::string>& words :
       {first.arguments, against.arguments(request.other.prefix)}) {
    result.command.insert(result.command.end(), words.begin(), words.end());
  }
  if (options.tolerance.amount > 0) {
    result.command.insert(result.command.end(), {"--tolerance", request.tolerance});
  }
  for (const Case* opened : {&first, &second}) {
    result.warnings.insert(result.warnings.end(), opened->warnings.begin(), opened->warnings.end());
  }
  return view(result);
}

}  // namespace cubicheck::commands
