#pragma once

#include <optional>
#include <vector>

#include "base/stopwatch.hpp"
#include "fuzz/loop.hpp"
#include "judge/examiner.hpp"
#include "judge/tally.hpp"

namespace cubicheck::fuzz {

// What a search has shown about one property.
struct Found {
  judge::Tally tally;
  // Up to the violation, or the end.
  double seconds = 0;
  // Not yet minimized.
  std::optional<Schedule> violation;
};

// The trial that looks for the first violation of each property.
class PropertySearch {
 public:
  PropertySearch(std::unique_ptr<Controller> controller, const Criteria& criteria);

  // Null once every property is violated.
  const History* operator()(const Schedule& schedule);
  [[nodiscard]] Repertoire repertoire() {
    return Repertoire::of(*controller_, examiner_.criteria());
  }
  // In the criteria's order.
  [[nodiscard]] const std::vector<Found>& found() const { return found_; }

 private:
  Stopwatch clock_;
  std::unique_ptr<Controller> controller_;
  Examiner examiner_;
  std::vector<Found> found_;
};

// The whole of such a search, in this process.
[[nodiscard]] std::vector<Found> search_properties(const judge::Subject& subject,
                                                   const Criteria& criteria,
                                                   const SearchOptions& options);

}  // namespace cubicheck::fuzz
