#pragma once

#include <algorithm>
#include <cmath>

#include "properties/monitor.hpp"

// What RFC 9438 §4 makes of a congestion event, as far as a window alone can show it.
namespace cubicheck {

// RFC 9438 §4.2, in bytes and seconds.
struct Curve {
  double c = 0;
  double w_max = 0;
  double k = 0;

  [[nodiscard]] double at(double t) const { return w_max + c * (t - k) * (t - k) * (t - k); }
  // Slides the curve so that it has the value `cwnd` at `t`.
  void pass_through(double t, double cwnd) { k = t - std::cbrt((cwnd - w_max) / c); }
};

// Follows one epoch of congestion avoidance, from a reduction whose size is plain to see until
// anything else lowers the window or restores it.
class EpochWatch {
 public:
  void observe(const Scene& scene) {
    const Reading& reading = scene.reading();
    if (reading.reduces) {
      begin(scene);
    } else if (scene.growth() < Bytes{} || scene.tracker.reduction().is_gradual) {
      is_known_ = false;
    }
    if (reading.collapses || reading.undoes) {
      is_known_ = false;
      lowest_w_max_ = 0;
      highest_w_max_ = reading.undoes ? real_bytes({infinity}) : highest_w_max_;
    }
    if (is_known_ && scene.kind == EventKind::ack) {
      const double alpha = w_est_ >= converged.w_max ? std::max(alpha_, 1.0) : alpha_;
      w_est_ = std::max(w_est_, reading.is_interrupted ? real_bytes(scene.before()) : 0) +
               alpha * real_bytes(scene.mss()) * reading.rounds_allowed;
    }
  }

  [[nodiscard]] bool is_known() const { return is_known_; }
  // RFC 9438 §4.3's estimate is no higher than this.
  [[nodiscard]] double w_est() const { return w_est_; }
  // Whether §4.7 applies to this epoch, whatever the controller made of the earlier ones.
  [[nodiscard]] bool must_converge() const { return must_converge_; }

  // Without fast convergence, and with it. They are the same where it cannot apply.
  Curve plain;
  Curve converged;

 private:
  void begin(const Scene& scene) {
    const Reduction& cut = scene.tracker.reduction();
    const Parameters& parameters = scene.parameters;
    const double prior = real_bytes(cut.before);
    const double reduced = prior * (1 + parameters.beta) / 2;
    const bool may_converge = prior < highest_w_max_;
    must_converge_ = prior + real_bytes(scene.mss()) < lowest_w_max_;
    // A controller may take W_max from the flight, so only a full window tells what it is.
    is_known_ = !cut.is_gradual && cut.flight_before + scene.mss() >= cut.before &&
                cut.flight_before <= cut.before + scene.mss();
    lowest_w_max_ = is_known_ ? (may_converge ? reduced : prior) : 0;
    highest_w_max_ =
        std::max({prior, real_bytes(cut.flight_before), cut.is_certain ? 0 : highest_w_max_});
    if (!is_known_) {
      return;
    }
    alpha_ = parameters.alpha();
    w_est_ = real_bytes(cut.after);
    plain = converged = starting_at(w_est_, prior, scene);
    if (may_converge) {
      converged = starting_at(w_est_, reduced, scene);
    }
  }

  static Curve starting_at(double cwnd, double w_max, const Scene& scene) {
    Curve curve{scene.parameters.c * real_bytes(scene.mss()), std::max(w_max, cwnd)};
    curve.pass_through(0, cwnd);
    return curve;
  }

  bool is_known_ = false;
  bool must_converge_ = false;
  double alpha_ = 0;
  double w_est_ = 0;
  // The range of the controller's W_max.
  double lowest_w_max_ = 0;
  double highest_w_max_ = 0;
};

}  // namespace cubicheck
