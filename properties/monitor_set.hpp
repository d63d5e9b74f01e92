#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/bottleneck.hpp"
#include "properties/property.hpp"

namespace cubicheck {

// What one run showed about one property.
struct RunResult {
  bool premise_met = false;
  // The index of the first bad event.
  std::optional<std::size_t> violation;
  std::string cause;
  std::int64_t rounds_needed = 0;
  // Why the run cannot count as a pass, though it showed no violation: a response was still owed
  // at its end, or a cap was reached. A literal that follows "because". Empty if it can count.
  std::string_view undecided;
  // Of the violation.
  Circumstances circumstances = 0;
  // Of a property that only a gross departure breaks: the events with any departure at all.
  std::int64_t near_misses = 0;
  // Of a property with a bound: how close the run came, from 0 to 1 at the bound.
  double nearness = 0;
};

// Runs the one-run properties of some criteria over events. Findings are in the criteria's order.
class MonitorSet {
 public:
  // Runs that never end in a calm are spared the monitors that decide its length, and those that
  // count near misses for a search.
  enum class Calm : std::uint8_t { possible, never };

  explicit MonitorSet(Criteria criteria, Calm calm = Calm::possible);

  // The path of the runs from here on.
  void cross(const Bottleneck& bottleneck);
  [[nodiscard]] const Bottleneck& bottleneck() const { return bottleneck_; }

  void start(const Connection<>& connection, const Observation<>& seen, Features features);
  // `variables` matter only if the design names some.
  void observe(const Event& event, const Observation<>& seen,
               std::span<const Variable> variables = {});

  // Whether the latest event was a send, into a flight that was not empty, that changed nothing.
  [[nodiscard]] bool was_quiet() const { return was_quiet_; }

  // Leaves a property out from the next run on.
  void retire(std::size_t index) {
    left_out_[index] = true;
    is_list_stale_ = true;
  }
  // Whether the property applies to the current run and is not retired.
  [[nodiscard]] bool is_judged(std::size_t index) const;
  // Whether any monitor has yet to see a violation in this run.
  [[nodiscard]] bool is_watching() const { return open_ > 0; }
  // Whether the controller owes a response that more calm rounds would show.
  [[nodiscard]] bool is_waiting() const;
  // The calm is over. The run decides nothing about a property that is still owed a response.
  void end_calm();
  // Whether congestion has begun a recovery period that no ACK has yet ended (RFC 9002 §7.3.2).
  [[nodiscard]] bool is_in_recovery() const { return transition_.recovery.may_be_open; }
  // What has happened so far, as a known finding names it.
  [[nodiscard]] Circumstances circumstances() const;
  // As it began.
  [[nodiscard]] const Connection<>& connection() const { return connection_; }
  [[nodiscard]] const Tracker& tracker() const { return tracker_; }

  [[nodiscard]] const Criteria& criteria() const { return criteria_; }
  [[nodiscard]] const Transition<>& transition() const { return transition_; }
  // Brings them up to date. Those of two-run properties are for the caller to fill in.
  std::vector<RunResult>& findings();

 private:
  // One monitor serves a property and its known twins. One that sets the calm runs even if none of
  // them is judged, so that a schedule makes the same run whichever are selected.
  struct Watch {
    const Property* property = nullptr;
    std::unique_ptr<Monitor> monitor;
    // Indices into the criteria: all that it serves, and those yet to be violated in this run.
    std::vector<std::size_t> served;
    std::vector<std::size_t> open;
    // The criteria's far forms of its property, for whose sake it goes on after a violation.
    std::vector<std::size_t> far_forms;
    bool may_set_calm = false;
    bool sets_calm = false;
    bool premise_met = false;
  };

  // Beside its watch, to save a load in the innermost loop.
  struct Listed {
    Monitor* monitor;
    Watch* watch;
  };

  Watch& watch_for(const Property& property);
  void open_watches(bool is_supported);
  void list_watches();
  void show(Occasions occasion, const Event& event);
  [[nodiscard]] bool note_violation(Watch& watch, const Scene& scene);
  void note_progress(const Watch& watch);
  void move_on(const Event& event, const Observation<>& seen);

  void describe(const Event& event, const Observation<>& seen);
  [[nodiscard]] bool amounts_to_collapse(const Event& loss) const;
  [[nodiscard]] bool may_be_congestion(const Event& event) const;
  [[nodiscard]] Scene scene(const Event* event = nullptr) const;
  void pick_times(std::span<const Variable> variables);
  void start_path();

  Criteria criteria_;
  std::vector<Watch> watches_;
  std::vector<RunResult> findings_;
  // Retired, or saying nothing about the design.
  std::vector<bool> left_out_;
  // The monitors yet to see a violation, by the bit of each occasion that they want.
  std::array<std::vector<Listed>, 6> watching_;
  std::vector<const Watch*> waiting_;
  // The lists are not those that a run starts with. Most runs leave them alone.
  bool is_list_stale_ = true;
  std::size_t open_ = 0;
  Tracker tracker_;
  Bottleneck bottleneck_;
  // Shared only so that its type can stay out of this header.
  std::shared_ptr<rate::Meter> meter_;
  EventKind kind_ = EventKind::send;
  std::int64_t packets_ = 0;
  Transition<> transition_;
  Features features_ = 0;
  bool is_supported_ = true;
  bool was_quiet_ = false;
  Connection<> connection_;
  std::vector<const Variable*> times_;
  std::size_t events_ = 0;
};

}  // namespace cubicheck
