#pragma once

#include <array>
#include <optional>

#include "properties/circumstances.hpp"
#include "properties/parameters.hpp"
#include "properties/rate/path.hpp"
#include "properties/rate/rounds.hpp"

namespace cubicheck::rate {

// What a controller has had to come back from, in the order of how long that may take.
enum class Setback : std::uint8_t { none, pause, birth, new_rate, loss, longer_rtt };

// Rounds in a row in which a controller has owed something.
class Debt {
 public:
  void pay() { *this = {}; }
  // It falls due after `rounds_allowed`, and is late once `grace` has passed too.
  void add(Time now, const Rounds& round, double weight, double rounds_allowed, Time grace);

  [[nodiscard]] const Rounds& rounds() const { return rounds_; }
  [[nodiscard]] double rounds_allowed() const { return rounds_allowed_; }
  [[nodiscard]] bool is_paid() const { return rounds_.count == 0; }
  [[nodiscard]] bool is_late() const { return is_late_; }
  [[nodiscard]] bool is_pending() const { return !is_paid() && !is_late_; }

 private:
  Rounds rounds_;
  double counted_ = 0;
  double rounds_allowed_ = 0;
  std::optional<Time> due_since_;
  bool is_late_ = false;
};

// Follows a run through a bottleneck: the stage that it is in, its rounds, and what the controller
// owes. It reads events, windows and rates. A phase only ever adds to what is owed.
class Meter {
 public:
  // `design` and `bottleneck` must outlive the run.
  void start(const Parameters& design, const Bottleneck& bottleneck, const Connection<>& connection,
             const Observation<>& seen);
  void observe(const Event& event, const Observation<>& seen);
  // Whether more rounds of this stage would show something.
  [[nodiscard]] bool is_waiting() const;

  // Whether a run that ends now leaves it open if the controller would have paid in time.
  [[nodiscard]] bool is_open(const Debt& debt) const {
    return is_calm_ && (debt.is_pending() || rounds_in_stage_ <= std::ssize(recent_));
  }

  // Since the connection started.
  [[nodiscard]] Time age() const { return now_; }
  // The shortest of the path's stages so far. The handshake measured the first.
  [[nodiscard]] Time least_rtt() const { return least_rtt_; }
  [[nodiscard]] const Path& path() const { return path_; }
  // The event is the first of its stage, or ends a round.
  [[nodiscard]] bool begins_stage() const { return begins_stage_; }
  [[nodiscard]] bool ends_round() const { return ends_round_; }
  // The same, on a path that lets a sound controller show what it can do.
  [[nodiscard]] bool ends_calm_round() const { return ends_round_ && is_calm_; }
  [[nodiscard]] bool is_calm() const { return is_calm_; }
  [[nodiscard]] std::int64_t rounds_in_stage() const { return rounds_in_stage_; }
  // The latest three of this stage, the newest first.
  [[nodiscard]] const std::array<Rounds, 3>& recent() const { return recent_; }
  // Up to this event, or up to the end of the stage before if the event begins one.
  [[nodiscard]] bool is_settled() const { return is_settled_; }
  [[nodiscard]] Setback setback() const { return setback_; }
  [[nodiscard]] Circumstances circumstances() const {
    return circumstances_ | (path_.holds_acks() ? circumstance::with_held_acks : 0);
  }
  // At some time the link has slowed.
  [[nodiscard]] bool has_slowed() const { return has_slowed_; }
  // The link has slowed or the RTT fallen. The queue that this leaves may be taken for the RTT.
  [[nodiscard]] bool has_shrunk() const { return has_shrunk_; }
  // Nothing so far can have made the link seem faster than it is.
  [[nodiscard]] bool has_been_even() const { return has_been_even_; }
  // At some time a round may have lasted far longer than the path's own RTT.
  [[nodiscard]] bool has_had_long_waits() const { return has_had_long_waits_; }
  // The largest window whose ACKs the path may have delivered all at once.
  [[nodiscard]] Bytes largest_bunch() const { return largest_bunch_; }
  // Of the fastest link and the longest RTT so far.
  [[nodiscard]] const Path& widest() const { return widest_; }

  // The path is calm, and neither its queue nor its ACKs keep this design from measuring it. The
  // next three debts are left paid otherwise.
  [[nodiscard]] bool can_measure() const { return can_measure_; }
  // Under three quarters of a roomy link is used. Under two fifths of any is, with no progress.
  [[nodiscard]] const Debt& shortfall() const { return shortfall_; }
  [[nodiscard]] const Debt& collapse() const { return collapse_; }

  [[nodiscard]] bool has_filled() const { return rounds_since_full_ > 0; }
  // Pacing is far above the link.
  [[nodiscard]] const Debt& overshoot() const { return overshoot_; }
  // The queue has not been nearly empty, on a path that gives any version the time to empty it.
  [[nodiscard]] const Debt& standing_queue() const { return standing_queue_; }
  // The phase has not changed. It is left paid in one that may last.
  [[nodiscard]] const Debt& same_phase() const { return same_phase_; }
  // The rounds since it settled in this stage, once there are enough to judge. Otherwise null.
  [[nodiscard]] const Rounds* steady() const;
  // The share of the link that it owes over those.
  [[nodiscard]] double steady_share() const;
  // How much of `time` is left if ProbeRTT comes as often as any version has it.
  [[nodiscard]] Time without_probe_rtt(Time time) const;

 private:
  void enter_stage();
  void begin_path();
  void note_event(const Event& event);
  void survey_path();
  void end_round();
  void count_throughput();
  void count_overshoot();
  void count_queue();
  void count_phase();
  [[nodiscard]] double weight_of_round() const;
  [[nodiscard]] Time grace() const;
  [[nodiscard]] bool may_hold_old_rtt() const;
  [[nodiscard]] bool can_drain() const;

  const Parameters* design_ = nullptr;
  StageClock clock_;
  Path path_;
  Path widest_;
  Time lone_ack_wait_;
  Time start_;
  Time now_;
  Time least_rtt_ = max_time;
  RoundCounter counter_;
  std::array<Rounds, 3> recent_;
  std::int64_t rounds_in_stage_ = 0;
  bool begins_stage_ = false;
  bool ends_round_ = false;
  bool is_calm_ = false;
  bool can_measure_ = false;

  Setback setback_ = Setback::birth;
  bool has_lost_since_setback_ = false;
  bool is_settled_ = false;
  bool has_slowed_ = false;
  Circumstances circumstances_ = 0;
  bool has_shrunk_ = false;
  bool has_had_long_waits_ = false;
  bool has_been_even_ = true;
  std::optional<Time> rtt_rose_at_;
  std::int64_t rounds_since_full_ = 0;
  double lowest_share_ = 1;
  double collapsed_to_ = 0;
  std::int64_t rounds_near_link_ = 0;
  Phase phase_ = Phase::unnamed;
  Bytes window_;
  Bytes probed_to_;
  Bytes largest_bunch_;

  Debt shortfall_;
  Debt collapse_;
  Debt overshoot_;
  Debt standing_queue_;
  Debt same_phase_;
  Rounds steady_;
};

}  // namespace cubicheck::rate
