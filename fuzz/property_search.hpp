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

struct Searched {
  // In the criteria's order.
  std::vector<Found> found;
  // For each edge of an instrumented library: 0 if no run took it.
  std::vector<std::uint8_t> reached;

  [[nodiscard]] bool is_all_violated() const;
  // As if `later` had been searched straight after.
  void add(const Searched& later);
};

// The trial that looks for the first violation of each property.
class PropertySearch {
 public:
  PropertySearch(std::unique_ptr<Controller> controller, const Criteria& criteria,
                 const judge::InstrumentedCode& code = {});

  // Null once every property is violated.
  const History* operator()(const Schedule& schedule);
  [[nodiscard]] Repertoire repertoire() {
    return Repertoire::of(*controller_, examiner_.criteria());
  }
  [[nodiscard]] Results results() const { return examiner_.results(); }
  [[nodiscard]] const Searched& searched() const { return searched_; }

 private:
  Stopwatch clock_;
  std::unique_ptr<Controller> controller_;
  Examiner examiner_;
  std::span<const std::uint8_t> counters_;
  Searched searched_;
};

// The whole of such a search, in this process.
[[nodiscard]] Searched search_properties(const judge::Subject& subject, const Criteria& criteria,
                                         const SearchOptions& options);

}  // namespace cubicheck::fuzz
