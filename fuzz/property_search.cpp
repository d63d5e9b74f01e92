#include "fuzz/property_search.hpp"

#include "judge/deadline.hpp"

namespace cubicheck::fuzz {

PropertySearch::PropertySearch(std::unique_ptr<Controller> controller, const Criteria& criteria)
    : controller_(std::move(controller)),
      examiner_(*controller_, criteria),
      found_(criteria.properties.size()) {}

const History* PropertySearch::operator()(const Schedule& schedule) {
  const std::vector<RunResult>& results = examiner_.run(schedule);
  const double seconds = clock_.seconds();
  bool is_any_open = false;
  for (std::size_t i = 0; i < found_.size(); ++i) {
    if (found_[i].violation) {
      continue;
    }
    found_[i].tally.add(results[i]);
    found_[i].seconds = seconds;
    if (results[i].violation) {
      found_[i].violation = schedule;
      examiner_.retire(i);
    } else {
      is_any_open = true;
    }
  }
  return is_any_open ? &examiner_.history() : nullptr;
}

std::vector<Found> search_properties(const judge::Subject& subject, const Criteria& criteria,
                                     const SearchOptions& options) {
  PropertySearch search{judge::within(subject, options.seconds).make(), criteria};
  search_with_rapidcheck(with_default_budget(options, subject.is_slow), std::ref(search),
                         search.repertoire());
  return search.found();
}

}  // namespace cubicheck::fuzz
