#include "properties/pacing/pacing_properties.hpp"

#include <fmt/core.h>

#include "properties/pacing/pacing_inputs.hpp"
#include "properties/rate/rounds.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

using pacing::Span;
using rate::rate_of;
using rate::rate_text;

// A stack may cap its rate at that of an interface.
constexpr double lowest_rate_cap = 125e6;

const Maybe<Concrete, std::int64_t>& shown_rate(const Scene& scene) {
  return scene.transition.after.seen.pacing_rate;
}

// The most that a pacer may let go at once. RFC 9002 §7.7 has the initial window. A quarter and two
// packets more are for a limit that is kept in other units, or rounded up.
double burst_limit(const Scene& scene) {
  const Bytes packet = std::max(scene.mss(), Connection<>{}.mss);
  const Bytes limit =
      std::max(scene.tracker.connection().initial_window,
               packet * std::max(scene.parameters.burst_packets, pacing::usual_burst_packets));
  return real_bytes(limit + limit / 4 + packet * 2);
}

// RFC 9002 §7.7 has 1.25 windows a smoothed RTT.
struct PacingKeepsUp {
  static constexpr Occasions occasions = occasion::every;
  // A rate that is set once a round lags slow start by half, and one from an RTT and four times its
  // variation is lower by as much again.
  static constexpr double least_share = 0.2;

  Outcome<> observe(const Scene& scene) {
    if (scene.transition.is_ack) {
      rtt = std::max(scene.event->latest_rtt, rtt + (scene.event->latest_rtt - rtt) / 16);
    } else if (scene.kind == EventKind::path) {
      rtt = std::max(rtt, PacingKeepsUp{}.rtt);
    }
    if (!scene.transition.is_send) {
      earlier_window = scene.before();
    }
    window = std::min(scene.after(), earlier_window);
    const auto& [is_set, rate] = shown_rate(scene);
    return {is_set && rate > 0, static_cast<double>(rate) >=
                                    std::min(lowest_rate_cap, least_share * rate_of(window, rtt))};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After the {} at {} the pacing rate is {}. To send the window of {} bytes within {}, which "
        "is no less than the smoothed RTT, takes {}.",
        name_of(scene.kind), to_string(scene.now()),
        rate_text(static_cast<double>(shown_rate(scene).value)), window.value, to_string(rtt),
        rate_text(rate_of(window, rtt)));
  }

  // It falls more slowly than any smoothed RTT, from TCP's first timeout (RFC 6298 §2).
  Time rtt = 1_s;
  // The rate may be one event behind the window.
  Bytes earlier_window;
  Bytes window;
};

// RFC 9002 §7.7: rate = N * congestion_window / smoothed_rtt.
class PacingFollowsWindow {
 public:
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    const Parameters& design = scene.parameters;
    const bool is_exact = design.paces_by != PacesBy::any_rtt;
    inputs_.observe(*scene.event, scene.transition.after.seen, gain_of(scene), is_exact);
    const auto& [is_set, shown] = shown_rate(scene);
    const auto rate = static_cast<double>(shown);
    expected_ = inputs_.recent().rate(design.paces_by, Time{design.tick_us});
    const bool is_low =
        is_set && rate + rounding < std::min(lowest_rate_cap, expected_.low / tolerance);
    // An interface's rate, or one far above the formula's, is how a pacer lets a burst go. That has
    // its own property.
    const bool is_high = is_set && (is_exact || design.pacing_gain > 0) &&
                         rate - rounding > expected_.high * tolerance &&
                         rate < std::min(lowest_rate_cap, expected_.high * pacing::unpaced_factor);
    // A pacer with no known formula may follow a burst with one long wait.
    const Bytes sent = scene.transition.is_send ? scene.event->bytes() : Bytes{};
    sent_slowly_ = is_low ? sent_slowly_ + sent : Bytes{};
    const bool is_too_low = is_low && (is_exact || real_bytes(sent_slowly_) > burst_limit(scene));
    return {is_set && inputs_.has_rtt(), !is_too_low && !is_high};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const auto rate = static_cast<double>(shown_rate(scene).value);
    const bool is_low = rate < expected_.low;
    const pacing::Inputs::Recent recent = inputs_.recent();
    const Span rtt = recent.rtt(scene.parameters.paces_by);
    return fmt::format(
        "After the {} at {} the pacing rate is {}. A gain of {:.3g} on a window of {:.0f} bytes "
        "and an RTT of {} comes to {}, which is the {} that it should be.",
        name_of(scene.kind), to_string(scene.now()), rate_text(rate),
        is_low ? recent.gain.low : recent.gain.high,
        is_low ? recent.window.low : recent.window.high,
        to_string(Time{std::llround(is_low ? rtt.high : rtt.low)}),
        rate_text(is_low ? expected_.low : expected_.high), is_low ? "least" : "most");
  }

 private:
  // Well under the quarter by which a rate is plainly wrong, and over any rounding of a gain.
  static constexpr double tolerance = 1.1;
  // A rate may be kept in bytes a millisecond.
  static constexpr double rounding = 1'000;

  // Linux leaves slow start's gain at half of ssthresh, msquic lets it fall to 1 from there, and
  // Chromium has a gain of 1 in recovery. So only outside those is there one right gain.
  Span gain_of(const Scene& scene) {
    const Parameters& design = scene.parameters;
    const auto declared = [](double gain, Span any) { return gain > 0 ? Span{gain, gain} : any; };
    const Span fast = declared(design.slow_start_pacing_gain, pacing::slow_start_gains(design));
    const Span steady = declared(design.pacing_gain, pacing::avoidance_gains);
    const auto& [is_set, ssthresh] = scene.transition.after.seen.ssthresh;
    shows_threshold_ |= is_set;
    const double shown = real_bytes(is_set ? ssthresh : Bytes{infinity});
    const Interval threshold =
        shows_threshold_ ? Interval{shown, shown} : scene.tracker.threshold();
    const double window = real_bytes(scene.after());
    if (!scene.transition.recovery.may_be_open) {
      if (window > threshold.high + real_bytes(scene.mss())) {
        return steady;
      }
      if (2 * (window + real_bytes(scene.mss())) < threshold.low &&
          !(design.hystart && scene.tracker.may_leave_slow_start(scene.after()))) {
        return fast;
      }
    }
    return fast.with(steady).with(1);
  }

  pacing::Inputs inputs_;
  Span expected_;
  Bytes sent_slowly_;
  bool shows_threshold_ = false;
};

class PacerLimitsBursts {
 public:
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    bursts_.observe(*scene.event, scene.transition.after.seen);
    return {scene.transition.is_send && bursts_.is_judged(),
            bursts_.excess() <= burst_limit(scene)};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "The pacer lets {} bytes go {}, up to the send at {}, with a window of {} bytes and an RTT "
        "of {} or more. Beyond what its rate earns in that time, a burst may have {:.0f} bytes.",
        bursts_.bytes().value,
        bursts_.began() == scene.now() ? "at once"
                                       : "within " + to_string(scene.now() - bursts_.began()),
        to_string(scene.now()), scene.after().value, to_string(bursts_.least_rtt()),
        burst_limit(scene));
  }

 private:
  pacing::Bursts bursts_;
};

std::string_view unless_it_paces(const Parameters& design) {
  return design.paces ? "" : "the controller leaves pacing to its stack";
}

}  // namespace

std::vector<Property> pacing_properties() {
  return {
      watched_by<PacingKeepsUp>(
          {.name = "pacing-keeps-up",
           .statement = "The pacing rate sends a fifth of the window each RTT, or more.",
           .source = "A stall; RFC 9002 §7.7",
           .needs = feature::pacing_rate,
           .ground = &ground::unintended,
           .topic = "pacing"}),
      watched_by<PacingFollowsWindow>(
          {.name = "pacing-follows-window",
           .statement = "The pacing rate is within 10% of the design's gain times the window, "
                        "divided by the RTT.",
           .source = "RFC 9002 §7.7",
           .needs = feature::pacing_rate,
           .ground = &ground::declared,
           .topic = "pacing",
           .unfit_for = unless_it_paces}),
      watched_by<PacerLimitsBursts>(
          {.name = "pacer-limits-bursts",
           .statement = "Beyond three windows an RTT, a pacer lets go little more than the initial "
                        "window or burst_packets, however long it has waited.",
           .source = "RFC 9002 §7.7",
           .ground = &ground::must,
           .topic = "pacing",
           .unfit_for = unless_it_paces}),
  };
}

}  // namespace cubicheck
