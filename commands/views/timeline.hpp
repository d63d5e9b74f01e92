#pragma once

#include "judge/expected.hpp"
#include "judge/result.hpp"
#include "network/sender.hpp"
#include "report/timeline.hpp"

namespace cubicheck::commands {

// Makes the timeline of a run of any length, in bounded memory.
class TimelineRecorder final : public Listener {
 public:
  explicit TimelineRecorder(report::Timeline& timeline, judge::ExpectedWindow* expected = nullptr)
      : timeline_(timeline), expected_(expected) {}

  bool on_event(const Event& event, const Observation<>& seen) override;

 private:
  void track_recovery(const Event& event, const Observation<>& seen);

  report::Timeline& timeline_;
  judge::ExpectedWindow* expected_;
  std::int64_t events_ = 0;
  Bytes cwnd_;
  Time boundary_;
  bool in_recovery_ = false;
  bool is_loss_in_frame_ = false;
};

// `trace` must have its observations. `found`, if any, is a violation in it.
[[nodiscard]] report::Timeline timeline_of(const Trace& trace, const Counterexample* found);

}  // namespace cubicheck::commands
