#include "report/plot_timeline.hpp"

#include <algorithm>
#include <utility>

namespace cubicheck {
namespace {

constexpr std::size_t max_samples = 24'000;
// Three samples survive in each, which with the close-up stays well under `max_samples`.
constexpr std::int64_t thinning_slots = 4'000;
constexpr std::size_t max_close_up_samples = 4'000;

void thin_samples(Timeline& timeline, Time slot) {
  const auto by_window = [](const Sample& a, const Sample& b) { return a.cwnd < b.cwnd; };
  const Period close_up = timeline.close_up.value_or(Period{max_time, max_time});
  std::vector<Sample> kept;
  std::size_t detailed = 0;
  for (auto first = timeline.samples.begin(); first != timeline.samples.end();) {
    const std::int64_t index = first->at.value / slot.value;
    const auto end = std::find_if(first, timeline.samples.end(), [&](const Sample& sample) {
      return sample.at.value / slot.value != index;
    });
    const auto [least, most] = std::minmax_element(first, end, by_window);
    for (; first != end; ++first) {
      const bool is_detail = first->at >= close_up.from && first->at <= close_up.until &&
                             ++detailed <= max_close_up_samples;
      if (is_detail || first == least || first == most || first + 1 == end) {
        kept.push_back(*first);
      }
    }
  }
  timeline.samples = std::move(kept);
}

void join_periods(std::vector<Period>& periods, Time slot) {
  std::vector<Period> joined;
  for (const Period& period : periods) {
    if (!joined.empty() && period.from - joined.back().until < slot) {
      joined.back().until = period.until;
    } else {
      joined.push_back(period);
    }
  }
  periods = std::move(joined);
}

}  // namespace

void thin(Timeline& timeline) {
  if (timeline.samples.empty()) {
    return;
  }
  const Time span = timeline.samples.back().at - timeline.samples.front().at;
  const Time slot = std::max(span, Time{}) / thinning_slots + 1_us;
  if (timeline.samples.size() >= max_samples) {
    thin_samples(timeline, slot);
  }
  if (timeline.losses.size() >= max_samples) {
    const auto is_close = [&](Time a, Time b) {
      return a.value / slot.value == b.value / slot.value;
    };
    timeline.losses.erase(std::unique(timeline.losses.begin(), timeline.losses.end(), is_close),
                          timeline.losses.end());
  }
  if (timeline.recovery.size() >= max_samples) {
    join_periods(timeline.recovery, slot);
  }
}

bool TimelineRecorder::on_event(const Event& event, const Observation<>& seen) {
  const auto if_set = [](const auto& maybe) {
    return maybe.is_set ? std::optional{maybe.value} : std::nullopt;
  };
  timeline_.samples.push_back({event.now, seen.cwnd, if_set(seen.ssthresh), event.bytes_in_flight,
                               if_set(seen.recovery_start)});
  if (event.kind == EventKind::loss) {
    timeline_.losses.push_back(event.now);
  }
  track_recovery(event, seen);
  if (timeline_.samples.size() >= max_samples) {
    thin(timeline_);
  }
  return true;
}

// RFC 9002 §7.3.2: recovery ends with the ACK of a packet sent after it began. A controller that
// does not show its boundary is taken to set it whenever a loss shrinks the window.
void TimelineRecorder::track_recovery(const Event& event, const Observation<>& seen) {
  const bool is_reduction = event.kind == EventKind::loss && seen.cwnd < cwnd_;
  cwnd_ = seen.cwnd;
  if (seen.recovery_start.is_set) {
    boundary_ = seen.recovery_start.value;
  } else if (is_reduction) {
    boundary_ = event.now;
  }
  if (!in_recovery_ && (seen.recovery_start.is_set || is_reduction) && boundary_ >= event.now) {
    in_recovery_ = true;
    timeline_.recovery.push_back({event.now, event.now});
  }
  if (in_recovery_) {
    timeline_.recovery.back().until = event.now;
    in_recovery_ = event.kind != EventKind::ack || event.packets.back().sent_at <= boundary_;
  }
}

Timeline timeline_of(const History& history, Timeline labels) {
  TimelineRecorder recorder{labels};
  for (std::size_t i = 0; i < history.size(); ++i) {
    recorder.on_event(history.event(i), history.seen(i));
  }
  return labels;
}

}  // namespace cubicheck
