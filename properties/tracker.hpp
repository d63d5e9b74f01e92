#pragma once

#include "properties/band.hpp"
#include "properties/circumstances.hpp"
#include "properties/reduction_log.hpp"
#include "properties/usage.hpp"

namespace cubicheck {

// The latest frame that reduced the window, or may have.
struct Reduction {
  bool is_certain = false;
  bool by_ecn = false;
  Time at;
  Bytes before;
  Bytes flight;
  // What beta is taken of.
  Interval base;
};

// What one event comes to.
struct Reading {
  // It ends a frame that reduced the window or may have, or that took it to the floor by persistent
  // congestion.
  bool reduces = false;
  bool collapses = false;
  // Under PRR, an event of a recovery period or the ACK that ends it, which set the window anew.
  bool is_settling = false;
  // An ACK that puts back the window from before the reduction, or that may.
  bool undoes = false;
  bool may_undo = false;
  // Of an ACK.
  Use use;
};

// Follows a controller of a known design through slow start, reductions and congestion avoidance,
// for the monitors to share. Where an event leaves a stack some freedom, it widens what it knows,
// takes the window that is shown as the new start, and goes on. It learns only from the window.
class Tracker {
 public:
  void start(const Parameters& parameters, const Connection<>& connection, Bytes cwnd,
             Features features);
  void observe(const Event& event, const Transition<>& transition);
  // The same, for a send that changes nothing and follows another such.
  void observe_quiet_send(const Event& event, const Transition<>& transition) {
    usage_.on_send(event, transition);
  }

  [[nodiscard]] const Connection<>& connection() const { return connection_; }
  [[nodiscard]] const Reading& reading() const { return reading_; }
  [[nodiscard]] const Reduction& reduction() const { return reduction_; }
  // It is kept only for a controller that takes late ACKs.
  [[nodiscard]] const ReductionLog& reduction_log() const { return log_; }
  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] const Band& band() const { return band_; }
  [[nodiscard]] Circumstances circumstances() const { return circumstances_; }

  [[nodiscard]] bool has_reduced() const { return threshold_.high < unbounded || was_reduced_; }
  // The slow start threshold.
  [[nodiscard]] Interval threshold() const { return threshold_; }
  // Unless HyStart ends it, slow start goes on while the window is below this.
  [[nodiscard]] double slow_start_until() const { return slow_start_until_; }
  // Whether any HyStart could have ended slow start at this window.
  [[nodiscard]] bool may_leave_slow_start(Bytes cwnd) const;
  // No Reno-friendly estimate, whatever its alpha, is above this.
  [[nodiscard]] double reno_ceiling() const { return reno_ceiling_; }

 private:
  // A round of ACKs, all owed growth, by which to tell slow start from congestion avoidance.
  struct Round {
    Time start;
    Bytes window;
    Bytes owed;
    Bytes due;
  };

  void on_send(const Transition<>& transition);
  void on_ack(const Event& event, const Transition<>& transition);
  void on_reduction(const Transition<>& transition);
  void on_collapse(const Transition<>& transition);
  void on_other(const Event& event, const Transition<>& transition);
  void on_late_ack(const Transition<>& transition);
  void on_new_size(const Transition<>& transition);
  void start_band_anew(const Transition<>& transition);
  void begin_epoch(const Transition<>& transition);
  void note_undo(const Transition<>& transition);
  void note_round(const Transition<>& transition);
  void note_circumstances(const Transition<>& transition);
  [[nodiscard]] Interval base_of(const Transition<>& transition) const;
  [[nodiscard]] Interval reduced(Interval base, bool by_ecn) const;

  static constexpr double unbounded = 1e18;

  const Parameters* parameters_ = nullptr;
  Connection<> connection_;
  // The packet size now, and the least that there has been.
  Bytes mss_;
  Bytes least_mss_;
  Reading reading_;
  Reduction reduction_;
  ReductionLog log_;
  bool takes_late_acks_ = false;
  Usage usage_;
  Band band_;
  // The curve's epoch began no earlier, and the one before it no earlier than the second.
  Time epoch_since_;
  Time last_epoch_since_;
  // There has been a reduction, though the threshold from before it may be back.
  bool was_reduced_ = false;
  Interval threshold_{unbounded, unbounded};
  Interval w_max_;
  // The least window from which the latest stage of congestion avoidance can have started.
  double reduced_to_ = unbounded;
  double slow_start_until_ = unbounded;
  double reno_ceiling_ = 0;
  // Since the latest reduction began, in full packets.
  Bytes lost_;
  bool was_recovering_ = false;
  bool is_told_of_collapse_ = false;

  Round round_;
  // The latest round of slow start, and whether one of congestion avoidance has followed.
  Round fast_round_;
  bool was_slow_ = false;
  bool has_slowed_ = false;

  Circumstances circumstances_ = 0;
  Circumstances of_frame_ = 0;
  Circumstances before_reduction_ = 0;
};

}  // namespace cubicheck
