#pragma once

#include <optional>
#include <string>
#include <vector>

#include "network/history.hpp"
#include "network/sender.hpp"

// One connection over time, as pages and the terminal plot it.
namespace cubicheck {

struct Period {
  Time from;
  Time until;
};

// Each value holds until the next sample. A series that is never set is not drawn.
struct Sample {
  Time at;
  Bytes cwnd;
  std::optional<Bytes> ssthresh;
  std::optional<Bytes> bytes_in_flight;
  std::optional<Time> recovery_start;
};

// Every list is in time order, and may be of any length.
struct Timeline {
  std::string name;
  std::string caption;
  std::vector<Sample> samples;
  std::vector<Time> losses;
  std::vector<Period> recovery;
  // Drawn a second time, enlarged.
  std::optional<Period> close_up;
  // The first bad event.
  std::optional<Time> violation;
};

// Cuts a long timeline down to a size that a browser draws at once. The extremes of the window
// survive, and so does the detail of the close-up.
void thin(Timeline& timeline);

// Makes the timeline of a run of any length, in bounded memory.
class TimelineRecorder final : public Listener {
 public:
  explicit TimelineRecorder(Timeline& timeline) : timeline_(timeline) {}

  bool on_event(const Event& event, const Observation<>& seen) override;

 private:
  void track_recovery(const Event& event, const Observation<>& seen);

  Timeline& timeline_;
  Bytes cwnd_;
  Time boundary_;
  bool in_recovery_ = false;
};

// `history` must have its observations.
[[nodiscard]] Timeline timeline_of(const History& history, Timeline labels);

}  // namespace cubicheck
