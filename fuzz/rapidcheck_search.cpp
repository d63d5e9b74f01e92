#include "fuzz/rapidcheck_search.hpp"

#include <rapidcheck.h>

#include "fuzz/generators.hpp"
#include "judge/examiner.hpp"

namespace cubicheck {
namespace {

// RapidCheck makes the big cuts. The minimizer, which knows what a step means, makes the small ones
// in fewer runs.
constexpr int max_shrink_runs = 100;

Schedule shrink(const rc::Shrinkable<Schedule>& found, Controller& controller,
                const Criteria& criteria) {
  Examiner examiner{controller, criteria};
  rc::Shrinkable<Schedule> best = found;
  rc::Seq<rc::Shrinkable<Schedule>> candidates = best.shrinks();
  for (int run = 0; run < max_shrink_runs; ++run) {
    const rc::Maybe<rc::Shrinkable<Schedule>> candidate = candidates.next();
    if (!candidate) {
      break;
    }
    if (examiner.run(candidate->value())[0].violation) {
      best = *candidate;
      candidates = best.shrinks();
    }
  }
  return best.value();
}

// Draws schedules until the budget is spent or `try_one` returns false. Returns how many.
template <class TryOne>
std::int64_t draw_schedules(const SearchOptions& options, const Stopwatch& clock,
                            const TryOne& try_one) {
  const rc::Gen<Schedule> generator = schedules();
  rc::Random random{options.seed};
  std::int64_t runs = 0;
  for (bool goes_on = true; goes_on && runs < options.max_runs;) {
    const int size = 20 + static_cast<int>(runs++ * 17 % 81);
    goes_on = try_one(generator(random.split(), size));
    const double now = clock.seconds();
    goes_on &= now < options.seconds;
    if (options.progress) {
      options.progress(runs, now);
    }
  }
  return runs;
}

}  // namespace

std::int64_t try_schedules(const SearchOptions& options,
                           const std::function<bool(const Schedule&)>& try_one) {
  return draw_schedules(
      options, {}, [&](const rc::Shrinkable<Schedule>& drawn) { return try_one(drawn.value()); });
}

std::vector<SearchResult> search_with_rapidcheck(const judge::Subject& subject,
                                                 const Criteria& criteria,
                                                 const SearchOptions& options) {
  const Stopwatch clock;
  const std::unique_ptr<Controller> controller = subject.make();
  Examiner examiner{*controller, criteria};
  std::vector<SearchResult> results(criteria.properties.size());
  std::size_t open = results.size();
  draw_schedules(options, clock, [&](const rc::Shrinkable<Schedule>& schedule) {
    const std::vector<RunResult>& findings = examiner.run(schedule.value());
    const double now = clock.seconds();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].tally.add(findings[i], now)) {
        // A user's controller is too slow for blind cuts, which would come out of this budget.
        results[i].violation =
            subject.model ? shrink(schedule, *controller, criteria.only(criteria.properties[i]))
                          : schedule.value();
        results[i].tally.seconds = clock.seconds();
        examiner.retire(i);
        --open;
      }
    }
    return open > 0;
  });
  return results;
}

}  // namespace cubicheck
