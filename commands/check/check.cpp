#include "commands/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "commands/check/proofs.hpp"
#include "commands/replay/replay.hpp"
#include "commands/store.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/libfuzzer/search.hpp"
#include "fuzz/rapidcheck_search.hpp"

namespace cubicheck {
namespace {

class Checker {
 public:
  Checker(const judge::Subject& subject, const Criteria& criteria, const CheckOptions& options)
      : subject_(subject),
        all_(criteria),
        applicable_(criteria),
        options_(options),
        report_{subject.name, {}, options.strict} {}

  Report run() {
    os::require_writable_folder(options_.out);
    leave_out_inapplicable();
    replay_saved_traces();
    search();
    if (options_.z3) {
      say("z3: proving");
      for (Result& result : prove_all(subject_, all_, options_)) {
        add(std::move(result));
      }
    }
    const auto place = [&](const Result& result) {
      return std::find_if(all_.properties.begin(), all_.properties.end(),
                          [&](const Property& p) { return p.name == result.property.name; });
    };
    std::stable_sort(report_.results.begin(), report_.results.end(),
                     [&](const Result& a, const Result& b) { return place(a) < place(b); });
    return std::move(report_);
  }

 private:
  void say(std::string_view what) const {
    if (options_.progress) {
      options_.progress(fmt::format("{}: {}", subject_.name, what));
    }
  }

  void leave_out_inapplicable() {
    if (!options_.rapidcheck && !options_.libfuzzer && options_.saved_traces.empty()) {
      return;
    }
    const std::unique_ptr<Controller> controller = subject_.make();
    controller->start({});
    std::erase_if(applicable_.properties, [&](const Property& property) {
      const std::string missing =
          missing_for(property, controller->features(), applicable_.parameters);
      for (const auto& [is_on, engine] : {std::pair{options_.rapidcheck, engine::rapidcheck},
                                          {options_.libfuzzer, engine::libfuzzer}}) {
        if (is_on && !missing.empty()) {
          add({property, engine, Status::not_applicable, 0, missing});
        }
      }
      return !missing.empty();
    });
  }

  // A saved trace that no longer fails says little, so only violations are reported.
  void replay_saved_traces() {
    if (options_.saved_traces.empty()) {
      return;
    }
    for (const std::string& path : traces_under(options_.saved_traces)) {
      say("replaying " + path);
      for (Result& result :
           replay(formats::read_trace_file(path), path, subject_, applicable_).report.results) {
        if (result.status == Status::violated) {
          add(std::move(result));
        }
      }
    }
  }

  [[nodiscard]] SearchOptions search_options(std::string_view engine) const {
    SearchOptions search = options_.search;
    if (options_.progress) {
      search.progress = [this, engine](std::int64_t runs, double seconds) {
        say(fmt::format("{}: {} runs, {:.1f} of {:g} s", engine, runs, seconds,
                        options_.search.seconds));
      };
    }
    return search;
  }

  // The two engines run side by side, libFuzzer in a process of its own.
  void search() {
    if (applicable_.properties.empty()) {
      return;
    }
    std::optional<LibFuzzerSearch> libfuzzer;
    if (options_.libfuzzer) {
      libfuzzer.emplace(subject_, applicable_, search_options(engine::libfuzzer));
    }
    if (options_.rapidcheck) {
      add_search(engine::rapidcheck,
                 search_with_rapidcheck(subject_, applicable_, search_options(engine::rapidcheck)));
    }
    if (libfuzzer) {
      add_search(engine::libfuzzer, libfuzzer->finish());
    }
  }

  // Minimizing a user's controller takes seconds, so the two engines share one counterexample.
  [[nodiscard]] const Result* minimized_already(const Property& property) const {
    const auto known =
        std::find_if(report_.results.begin(), report_.results.end(), [&](const Result& result) {
          return result.engine == engine::rapidcheck && result.property.name == property.name &&
                 result.counterexample;
        });
    return subject_.model || known == report_.results.end() ? nullptr : &*known;
  }

  [[nodiscard]] Result result_for(std::string_view engine, const Property& property,
                                  const SearchResult& found) const {
    const Result* known = found.violation ? minimized_already(property) : nullptr;
    if (known == nullptr) {
      return result_of_search(subject_, applicable_.only(property), engine, options_.search.seed,
                              found);
    }
    return {.property = property,
            .engine = engine,
            .status = Status::violated,
            .seconds = found.tally.seconds,
            .budget = Budget{found.tally.runs, options_.search.seed, found.tally.premise_met},
            .counterexample = known->counterexample};
  }

  // One bug breaks several properties, and minimizing each for a process takes seconds. So a second
  // copy of the process shares the work.
  void add_search(std::string_view engine, const std::vector<SearchResult>& found) {
    say(fmt::format("{}: minimizing", engine));
    std::vector<Result> results(found.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < found.size(); i = next++) {
        results[i] = result_for(engine, applicable_.properties[i], found[i]);
      }
    };
    std::future<void> second =
        std::async(subject_.is_slow ? std::launch::async : std::launch::deferred, work);
    work();
    second.get();
    for (Result& result : results) {
      add(std::move(result));
    }
  }

  void add(Result result) {
    if (result.counterexample && result.counterexample->path.empty()) {
      Counterexample& found = *result.counterexample;
      found.path = save_trace(options_.out, found.trace);
      found.command =
          replay_command(found.path, result.property, subject_.model ? nullptr : &subject_);
    }
    report_.results.push_back(std::move(result));
  }

  const judge::Subject& subject_;
  const Criteria& all_;
  Criteria applicable_;
  const CheckOptions& options_;
  Report report_;
};

}  // namespace

Result result_of_search(const judge::Subject& subject, const Criteria& criteria,
                        std::string_view engine, std::uint64_t seed, const SearchResult& found) {
  const Stopwatch clock;
  const Tally& tally = found.tally;
  Result result{criteria.properties[0], engine, Status::nothing_found};
  result.budget = {tally.runs, seed, tally.premise_met};
  result.rounds = tally.rounds_needed;
  if (found.violation) {
    result.counterexample = minimize_and_confirm(subject, criteria, *found.violation);
    if (!result.counterexample) {
      throw InputError{fmt::format("{} is not deterministic: a violation of {} did not recur",
                                   subject.name, result.property.name)};
    }
    result.status = Status::violated;
  } else if (tally.premise_met == 0) {
    result.status = Status::inconclusive;
    result.reason = fmt::format("none of {} runs met its premise", tally.runs);
  }
  result.seconds = tally.seconds + clock.seconds();
  return result;
}

Report check(const judge::Subject& subject, const Criteria& criteria, const CheckOptions& options) {
  return Checker{subject, criteria, options}.run();
}

}  // namespace cubicheck
