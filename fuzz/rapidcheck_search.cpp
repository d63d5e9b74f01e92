#include "fuzz/rapidcheck_search.hpp"

#include <rapidcheck.h>

#include "fuzz/examiner.hpp"
#include "fuzz/generators.hpp"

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

}  // namespace

std::vector<SearchResult> search_with_rapidcheck(const Subject& subject, const Criteria& criteria,
                                                 const SearchOptions& options) {
  const Stopwatch clock;
  const std::unique_ptr<Controller> controller = subject.make();
  Examiner examiner{*controller, criteria};
  const rc::Gen<Schedule> generator = schedules();
  rc::Random random{options.seed};
  std::vector<SearchResult> results(criteria.properties.size());
  std::size_t open = results.size();

  double now = 0;
  for (std::int64_t run = 0; open > 0 && run < options.max_runs && now < options.seconds; ++run) {
    const int size = 20 + static_cast<int>(run * 17 % 81);
    const rc::Shrinkable<Schedule> schedule = generator(random.split(), size);
    const std::vector<Finding>& findings = examiner.run(schedule.value());
    now = clock.seconds();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].tally.add(findings[i], now)) {
        results[i].violation = shrink(schedule, *controller, criteria.only(criteria.properties[i]));
        results[i].tally.seconds = clock.seconds();
        examiner.retire(i);
        --open;
      }
    }
    if (options.progress) {
      options.progress(run + 1, now);
    }
  }
  return results;
}

}  // namespace cubicheck
