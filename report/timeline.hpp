#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What charts are drawn from. Times are microseconds, sizes are bytes, and rates are bytes a
// second.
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
  // Its number in a trace's table.
  std::optional<std::int64_t> event;
  // Where the design puts the window.
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  std::optional<std::int64_t> pacing_rate;
};

// Each of these holds until the next of its kind.
struct LinkRate {
  std::int64_t from = 0;
  std::int64_t rate = 0;
};

struct PhaseStart {
  std::int64_t from = 0;
  std::string name;
};

struct VariableValue {
  std::int64_t event = 0;
  std::string name;
  std::string text;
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
  std::vector<PhaseStart> phases;
  std::vector<VariableValue> variables;
  // From this time on, those three are left out.
  std::optional<std::int64_t> details_end;
  std::vector<LinkRate> link_rates;
  // The design's minimum window.
  std::optional<std::int64_t> minimum;

  // These keep the timeline to a size that a browser draws at once, however much is added. The
  // extremes of the window and the pacing rate survive, and so does the detail of the close-up.
  void add(const Sample& sample);
  void note(std::int64_t at, std::string text, bool is_event);
  void note_phase(std::int64_t at, std::string_view phase);
  void note_variable(std::int64_t at, VariableValue value);

 private:
  bool has_room_for_detail(std::int64_t at);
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
