#pragma once

#include <vector>

#include "commands/diagnose/diagnosis.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::diagnose {

// Runs the monitors whose inputs a log has. The others read the recovery start or the curve's
// origin, which no stack logs, or need the exact window after each loss and ACK.
class LogJudge {
 public:
  explicit LogJudge(const Parameters& parameters);

  // Each logged window, with the smallest packet size by which the stack may have set its minimum.
  void on_window(Time now, Bytes cwnd, Bytes least_mss);
  void on_event(const Event& event, Bytes cwnd, Bytes mss);
  // A logged loss or mark, which no event may come of if the log does not say whose it was.
  void on_congestion() { awaits_congestion_ = true; }

  // The first violation of each property.
  [[nodiscard]] const std::vector<LogFinding>& findings() const { return findings_; }

 private:
  // A judge that starts afresh when `mss` is not the packet size.
  struct Watch {
    MonitorSet monitors;
    Severity severity;
    Bytes mss;
    bool is_violated = false;
  };

  void observe(Watch& watch, const Event& event, Bytes cwnd, Bytes mss);

  Watch floor_;
  Watch escape_;
  Time last_full_{-1};
  bool awaits_congestion_ = false;
  std::vector<LogFinding> findings_;
};

}  // namespace cubicheck::diagnose
