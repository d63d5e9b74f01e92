#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "properties/usage.hpp"

// Where RFC 9438 §4 lets the window be in congestion avoidance. W_max, K, the epoch's age and W_est
// are each known only within the design's legitimate choices, so the result is a band. All in bytes
// and seconds.
namespace cubicheck {

struct Interval {
  double low = 0;
  double high = 0;
};

// How strictly a bound is read: as the RFC has it, or so loosely that no variant crosses it.
enum class Margin : std::uint8_t { near, far };

// What is known of a stage of congestion avoidance at its start.
struct Stage {
  Interval start;
  Interval w_max;
  // The highest W_max, if fast convergence must have lowered it.
  std::optional<double> converged;
  // How long ago it may have begun.
  double age = 0;
};

// RFC 9438 §4.2.
struct Curve {
  double c = 0;
  double w_max = 0;
  double k = 0;

  [[nodiscard]] double at(double t) const { return w_max + c * (t - k) * (t - k) * (t - k); }
  // Slides the curve so that it has the value `cwnd` at `t`.
  void pass_through(double t, double cwnd) { k = t - std::cbrt((cwnd - w_max) / c); }
};

// All that the band needs to know of one ACK.
struct BandStep {
  const Parameters& parameters;
  const Use& use;
  double mss;
  // Before the ACK.
  double window;
  double min_rtt;
  double max_rtt;

  // A controller may start a new epoch after any interruption, and forget W_max after these.
  [[nodiscard]] bool follows_lull() const { return use.follows_pause || use.is_underused; }
};

// The highest window, on a clock that starts as early and runs as fast as any sound controller's.
class Ceiling {
 public:
  Ceiling() = default;
  Ceiling(const Stage& stage, double c);

  // `elapsed` has passed on this clock since the last ACK.
  void advance(const BandStep& step, double elapsed);
  [[nodiscard]] double at(Margin margin) const;

 private:
  // For the least W_max, for the greatest, and for an epoch that starts afresh after a lull.
  std::array<Curve, 3> curves_;
  bool has_restarted_ = false;
  double t_ = 0;
  double target_ = 0;
  // W_est as RFC 9438 §4.3 has it, as RFC 8312 had it, and added on top of the curve.
  double w_est_ = 0;
  double timed_w_est_ = 0;
  double added_w_est_ = 0;
};

// The lowest window: a follower that chases the curve more slowly than RFC 9438 §4.4 does, on a
// clock that starts as late and stops as often as any sound controller's.
class Floor {
 public:
  Floor() = default;
  Floor(const Stage& stage, double c, Margin margin);

  // `w_est` is the highest that the Reno-friendly estimate can be.
  void advance(const BandStep& step, double w_est);
  [[nodiscard]] double window() const { return window_; }

 private:
  void restart(double window, double t);
  [[nodiscard]] double lowest(double t) const;

  Margin margin_ = Margin::near;
  double c_ = 0;
  Interval w_max_;
  double start_ = 0;
  Interval k_;
  double t_ = 0;
  double window_ = 0;
};

// Which choices a ceiling leaves open.
enum class Reach : std::uint8_t { any, converged, clock_stops };

class Band {
 public:
  void begin(const Stage& stage, const Parameters& parameters, Bytes mss);
  // Nothing is known until the next stage.
  void end() { is_known_ = false; }
  // `is_avoiding`: slow start and recovery are surely over.
  void advance(const BandStep& step, bool is_avoiding, Time longest_wait);

  [[nodiscard]] bool is_known() const { return is_known_; }
  [[nodiscard]] bool has_floor() const { return is_known_ && has_floor_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] double ceiling(Reach reach, Margin margin) const {
    return ceilings_[index_of(reach, margin)].at(margin);
  }
  [[nodiscard]] double floor(Margin margin) const {
    return floors_[static_cast<std::size_t>(margin)].window();
  }
  // The application-limited time that `Reach::clock_stops` leaves out.
  [[nodiscard]] Time time_left_out(Margin margin) const {
    return left_out_[static_cast<std::size_t>(margin)];
  }
  // The least W_est.
  [[nodiscard]] double reno_floor(Margin margin) const {
    return reno_floors_[static_cast<std::size_t>(margin)];
  }
  // The rounds of growth in that.
  [[nodiscard]] double rounds() const { return rounds_; }

 private:
  // A choice that has not come up leaves the ceiling as it is.
  [[nodiscard]] std::size_t index_of(Reach reach, Margin margin) const {
    if (reach == Reach::converged && stage_.converged) {
      return 1;
    }
    const bool has_stopped = reach == Reach::clock_stops && time_left_out(margin) > Time{};
    return has_stopped ? 2 + static_cast<std::size_t>(margin) : 0;
  }
  void advance_stopped_clocks(const BandStep& step, Time longest_wait);
  void advance_reno_floors(const BandStep& step);

  bool is_known_ = false;
  bool has_floor_ = false;
  Stage stage_;
  // On the wall's clock, with fast convergence, and on a clock that stops for each margin.
  std::array<Ceiling, 4> ceilings_;
  std::array<Floor, 2> floors_;

  std::array<Time, 2> left_out_;
  Time lull_;
  bool was_underused_ = false;

  std::array<double, 2> reno_floors_{};
  double rounds_ = 0;
  double counted_rounds_ = 0;
  double timed_rounds_ = 0;
};

}  // namespace cubicheck
