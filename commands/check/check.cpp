#include "commands/check/check.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "base/os/files.hpp"
#include "commands/check/libfuzzer_search.hpp"
#include "commands/check/proofs.hpp"
#include "commands/counterexamples.hpp"
#include "commands/replay/replay.hpp"
#include "formats/corpus.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/minimize.hpp"

namespace cubicheck::commands {
namespace {

class Checker {
 public:
  Checker(const Case& judged, const CheckOptions& options)
      : all_(judged),
        applicable_(judged),
        options_(options),
        report_{
            .subject = judged.subject.name, .strict = options.strict, .warnings = judged.warnings} {
  }

  Report run() {
    os::require_writable_folder(options_.out);
    leave_out_inapplicable();
    replay_saved_traces();
    search();
    if (options_.z3) {
      say("z3: proving");
      for (Result& result : prove_all(all_, options_)) {
        add(std::move(result));
      }
    }
    std::vector<Result> ordered;
    for (const Property& property : all_.criteria.properties) {
      const std::vector<const Result*> results = report_.results_for(property);
      for (const Result* result : results) {
        ordered.push_back(*result);
      }
      if (results.empty() && !property.known_when) {
        report_.not_tried.push_back(property.name);
      }
    }
    report_.results = std::move(ordered);
    require_agreement(report_);
    return std::move(report_);
  }

 private:
  void say(std::string_view what) const {
    if (options_.progress) {
      options_.progress(fmt::format("{}: {}", all_.subject.name, what));
    }
  }

  void leave_out_inapplicable() {
    if (!options_.rapidcheck && !options_.libfuzzer && options_.saved_traces.empty()) {
      return;
    }
    const std::unique_ptr<Controller> controller = all_.subject.make();
    controller->start({});
    std::erase_if(applicable_.criteria.properties, [&](const Property& property) {
      const std::string missing =
          missing_for(property, controller->features(), all_.criteria.parameters);
      for (const auto& [is_on, engine] : {std::pair{options_.rapidcheck, engine::rapidcheck},
                                          {options_.libfuzzer, engine::libfuzzer}}) {
        if (is_on && !missing.empty()) {
          add({property, engine, Status::not_applicable, 0, missing});
        }
      }
      return !missing.empty();
    });
  }

  // A saved trace that no longer fails says little, unless it could not be judged in full.
  void replay_saved_traces() {
    if (options_.saved_traces.empty()) {
      return;
    }
    for (const std::string& path : formats::traces_under(options_.saved_traces)) {
      say("replaying " + path);
      Report replayed = replay(formats::read_trace_file(path), path, applicable_).report;
      report_.warnings.insert(report_.warnings.end(), replayed.warnings.begin(),
                              replayed.warnings.end());
      for (Result& result : replayed.results) {
        if (result.status == Status::violated) {
          add(std::move(result));
        } else if (result.status == Status::inconclusive) {
          report_.warnings.push_back(fmt::format("{}: it does not decide {}: {}", path,
                                                 result.property.name, result.reason));
        }
      }
    }
  }

  [[nodiscard]] std::function<void(std::int64_t, double)> progress_of(
      std::string_view engine) const {
    return [this, engine](std::int64_t runs, double seconds) {
      if (options_.search.progress) {
        options_.search.progress(runs, seconds);
      }
      if (options_.progress) {
        say(fmt::format("{}: {} runs, {:.1f} s", engine, runs, seconds));
      }
    };
  }

  // The two engines run side by side, libFuzzer in a process of its own.
  void search() {
    if (applicable_.criteria.properties.empty()) {
      return;
    }
    SearchOptions options = options_.search;
    std::optional<LibFuzzerSearch> libfuzzer;
    if (options_.libfuzzer) {
      options.progress = progress_of(engine::libfuzzer);
      libfuzzer.emplace(applicable_, options, options_.out);
    }
    if (options_.rapidcheck) {
      options.progress = [&, show = progress_of(engine::rapidcheck)](std::int64_t runs,
                                                                     double seconds) {
        show(runs, seconds);
        if (libfuzzer) {
          libfuzzer->attend();
        }
      };
      add_search(engine::rapidcheck,
                 fuzz::search_properties(all_.subject, applicable_.criteria, options));
    }
    if (libfuzzer) {
      add_search(engine::libfuzzer, libfuzzer->finish());
    }
  }

  [[nodiscard]] Result result_for(std::string_view engine, const Property& property,
                                  fuzz::Found found, double seconds) const {
    found.tally.seed = options_.search.seed;
    // Minimizing for a slow subject takes seconds, so the two engines share one counterexample.
    for (const Result* earlier : report_.results_for(property)) {
      if (found.violation && all_.subject.is_slow && earlier->engine == engine::rapidcheck &&
          earlier->counterexample) {
        Result result = judge::result_of_search(property, engine, found.tally);
        result.seconds = found.seconds;
        result.counterexample = earlier->counterexample;
        return result;
      }
    }
    return conclude_search(applicable_, property, engine, found, seconds);
  }

  // One bug breaks several properties, so a second copy of a slow subject shares the work.
  void add_search(std::string_view engine, const std::vector<fuzz::Found>& found) {
    say(fmt::format("{}: minimizing", engine));
    const Stopwatch clock;
    const double seconds = seconds_to_minimize(options_.search.seconds);
    std::vector<Result> results(found.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < found.size(); i = next++) {
        results[i] = result_for(engine, applicable_.criteria.properties[i], found[i],
                                seconds - clock.seconds());
      }
    };
    std::future<void> second =
        std::async(all_.subject.is_slow ? std::launch::async : std::launch::deferred, work);
    work();
    second.get();
    for (Result& result : results) {
      add(std::move(result));
    }
  }

  void add(Result result) {
    if (result.counterexample && result.counterexample->path.empty()) {
      note_saved(all_, result, save_trace(options_.out, result.counterexample->trace));
    }
    report_.results.push_back(std::move(result));
  }

  const Case& all_;
  Case applicable_;
  const CheckOptions& options_;
  Report report_;
};

}  // namespace

void require_agreement(const Report& report) {
  for (const Result& proof : report.results) {
    for (const Result* result : report.results_for(proof.property)) {
      // A user's own trace may lie outside the proof's assumptions, but no search does.
      if (proof.status == Status::proved && result->counterexample &&
          result->engine != engine::replay) {
        throw std::logic_error{fmt::format(
            "internal error: {} was proved, yet {} violates it. Please report this, with that file",
            proof.property.name, result->counterexample->path)};
      }
    }
  }
}

Report check(const Case& judged, const CheckOptions& options) {
  return Checker{judged, options}.run();
}

}  // namespace cubicheck::commands
