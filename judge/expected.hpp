#pragma once

#include <optional>

#include "properties/monitor_set.hpp"

namespace cubicheck::judge {

// Where a design puts the window after each event of a run, for a chart. It is what the properties
// start from: each adds its own tolerance.
class ExpectedWindow {
 public:
  ExpectedWindow(const Parameters& design, const Connection<>& connection, Features features);

  // Nothing where the design leaves the window open.
  std::optional<Interval> after(const Event& event, const Observation<>& seen);

 private:
  [[nodiscard]] std::optional<Interval> after_answer() const;
  [[nodiscard]] std::optional<Interval> after_congestion() const;
  [[nodiscard]] Interval in_slow_start() const;
  [[nodiscard]] Interval in_avoidance() const;

  MonitorSet monitors_;
  std::optional<Interval> expected_;
  bool is_followed_;
};

}  // namespace cubicheck::judge
