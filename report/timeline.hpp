#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What charts are drawn from. Times are microseconds, and sizes are bytes.
namespace cubicheck::report {

struct Period {
  std::int64_t from = 0;
  std::int64_t until = 0;
};

// Each value holds until the next sample. A series that is never set is not drawn.
struct Sample {
  std::int64_t at = 0;
  std::int64_t cwnd = 0;
  std::optional<std::int64_t> ssthresh;
  std::optional<std::int64_t> bytes_in_flight;
  std::optional<std::int64_t> recovery_start;
};

// Text that is shown on hover at one time. That of an event is also marked on the chart.
struct Note {
  std::int64_t at = 0;
  std::string text;
  bool is_event = false;
};

// One connection. Every list is in time order.
struct Timeline {
  std::string name;
  std::string caption;
  std::vector<Sample> samples;
  std::vector<std::int64_t> losses;
  std::vector<Period> recovery;
  // Drawn a second time, enlarged.
  std::optional<Period> close_up;
  // The first bad event.
  std::optional<std::int64_t> violation;
  // If set, text shows it too, up to this time.
  std::optional<std::int64_t> sketched_until;
  bool is_thinned = false;
  std::vector<Note> notes;

  // Keeps the timeline to a size that a browser draws at once, however many samples are added. The
  // extremes of the window survive, and so does the detail of the close-up.
  void add(const Sample& sample);
  void note(std::int64_t at, std::string text, bool is_event);
};

// How long each of a subject's runs took.
struct Spread {
  std::string name;
  std::vector<std::int64_t> completions;
  // Those that timed out too.
  std::int64_t runs = 0;
  std::int64_t timeout = 0;
};

}  // namespace cubicheck::report
