#include "properties/envelopes/hystart_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "properties/envelopes/rtt_rise.hpp"
#include "properties/envelopes/threshold.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// This holds of the original HyStart too, and of a design with none.
struct SlowStartEndsForAReason {
  static constexpr Occasions occasions = occasion::notable_send | occasion::ack;

  static Outcome<> observe(const Scene& scene) {
    const Transition<>& event = scene.transition;
    const Bytes before = threshold_in(event.before.seen);
    const Bytes after = threshold_in(event.after.seen);
    const bool is_calm = !event.is_ack || !event.recovery.frame.has_congestion;
    // A stack may lower the threshold to its maximum, or take back what slow start overshot.
    const bool is_at_maximum = after + scene.mss() >= scene.parameters.maximum(scene.mss());
    return {is_calm && scene.before() < before && !scene.reading().is_settling,
            after >= before || is_at_maximum || (has_reason(scene) && after * 3 >= scene.before())};
  }

  static bool has_reason(const Scene& scene) {
    return scene.tracker.may_leave_slow_start(scene.after());
  }

  static std::string cause(const Scene& scene) {
    const std::string what = fmt::format(
        "At {}, with a window of {} bytes and no loss, slow start is ended by an ssthresh of {}.",
        to_string(scene.now()), scene.after().value,
        threshold_text(threshold_in(scene.transition.after.seen)));
    return has_reason(scene)
               ? what + " HyStart sets it to the window."
               : fmt::format(
                     "{} HyStart has no reason to end it: the RTT has stayed between {} and {}, "
                     "and no train of ACKs has spanned half of that.",
                     what, to_string(scene.tracker.usage().min_rtt()),
                     to_string(scene.tracker.usage().max_rtt()));
  }
};

// Tells the controller's phase from its growth, and holds each change of phase to the RTT samples.
class HyStartPlusPlus {
 public:
  static constexpr Occasions occasions = occasion::ack | occasion::congestion | occasion::other;

  Outcome<> observe(const Scene& scene) {
    const Transition<>& event = scene.transition;
    // RFC 9406 §4.3 uses it only for the first slow start.
    if (event.is_loss || event.may_be_congestion || event.changes_size() ||
        scene.before() >= scene.mss() * probed_packets) {
      phase_ = Phase::over;
    }
    if (phase_ == Phase::over || !event.is_ack) {
      return {};
    }
    rise_.on_ack(scene);
    const Fault fault = phase_ == Phase::slow_start ? in_slow_start(scene) : in_conservative(scene);
    if (fault != Fault::none) {
      fault_ = fault;
      phase_ = Phase::over;
    }
    // A run counts once there has been something to respond to.
    return {rise_.may_have_risen() || fault != Fault::none, fault == Fault::none};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const std::string now = to_string(scene.now());
    const std::string began =
        fmt::format("Conservative slow start began at {}", to_string(slowed_at_));
    const std::string rtt = to_string(scene.event->latest_rtt);
    switch (fault_) {
      case Fault::slows_early:
        return fmt::format(
            "By {} slow start has fallen {:.0f} bytes behind the bytes acknowledged. HyStart++ "
            "slows only after eight samples in a row of {} or more, and there have been none.",
            now, lag_, to_string(RttRise::risen_from(rise_.base()).low));
      case Fault::slows_late:
        return fmt::format(
            "The RTT rose from {} at most to {} at {}, and stayed there. A round and {} ACKs "
            "later, "
            "at {}, slow start still adds all that is acknowledged; HyStart++ adds a quarter.",
            to_string(owed_->rtt), rtt, to_string(owed_->since), acks_to_respond, now);
      case Fault::resumes_early:
        return fmt::format(
            "{}, and the RTT has not fallen since. By {} the window is {:.0f} bytes ahead of a "
            "third of the bytes acknowledged; HyStart++ adds a quarter.",
            began, now, lead_);
      case Fault::resumes_late:
        return fmt::format(
            "{}. The RTT fell back to {} at {}, so slow start should have resumed. At {} it has "
            "not.",
            began, rtt, to_string(owed_->since), now);
      case Fault::ends_early:
        return fmt::format(
            "{}, and should add a quarter of the bytes acknowledged for five rounds. At {}, in "
            "round "
            "{}, it is {:.0f} bytes behind a fifth.",
            began, now, rounds_ + 1, lag_);
      case Fault::ends_late:
      case Fault::none:
        break;
    }
    return fmt::format("{}, and should end after five rounds. At {}, {} rounds on, it has not.",
                       began, now, rounds_since_dip_);
  }

 private:
  enum class Phase : std::uint8_t { slow_start, conservative, over };
  enum class Fault : std::uint8_t {
    none,
    slows_early,
    slows_late,
    resumes_early,
    resumes_late,
    ends_early,
    ends_late
  };

  // A stack that keeps its window in whole packets is up to one behind, or one ahead.
  static constexpr double rounding_packets = 1.25;
  // Its eight samples, and four ACKs in which the change of rate passes that rounding.
  static constexpr int acks_to_respond = RttRise::samples_a_round + 4;
  // CSS_ROUNDS is 5. Stacks differ on whether the rounds in which it begins and ends count.
  static constexpr int least_rounds = 3;
  static constexpr int most_rounds = 7;
  // On a longer path the cubic curve could soon be as steep as the conservative phase.
  static constexpr Time longest_rtt = 400_ms;

  // A response that every stack owes, once its round has ended and it has had its samples.
  struct Owed {
    Time since;
    Time rtt;
    Bytes window;
    int acks = 0;
  };

  Fault in_slow_start(const Scene& scene) {
    const RttRise::Sample sample = RttRise::sample_in(scene);
    lag_ = std::max(0.0, lag_ + due(scene) - real_bytes(scene.growth()));
    // The stack's baseline is among the samples since it last kept up.
    if (lag_ == 0) {
      recent_ = sample;
      slowed_at_ = scene.now();
    }
    recent_ = {std::min(recent_.low, sample.low), std::max(recent_.high, sample.high)};
    if (lag_ > rounding_packets * real_bytes(scene.mss())) {
      if (!rise_.may_have_risen()) {
        return Fault::slows_early;
      }
      begin(Phase::conservative, scene);
      return Fault::none;
    }
    const Time from = owed_ ? owed_->rtt : rise_.earlier_high();
    const bool has_risen = from > Time{} && sample.low >= RttRise::risen_from(from).high;
    return is_overdue(scene, has_risen && scene.tracker.connection().hystart && !has_resumed_, from)
               ? Fault::slows_late
               : Fault::none;
  }

  Fault in_conservative(const Scene& scene) {
    const RttRise::Sample sample = RttRise::sample_in(scene);
    const double growth = real_bytes(scene.growth());
    const double rounding = rounding_packets * real_bytes(scene.mss());
    if (scene.event->packets.back().number >= round_end_) {
      round_end_ = scene.tracker.usage().next_number();
      ++rounds_;
      ++rounds_since_dip_;
    }
    // It may resume and slow again too quickly to be seen, and then count its rounds anew.
    if (sample.low < recent_.high) {
      may_resume_ = true;
      rounds_since_dip_ = 0;
    }
    // A fifth and a third are the nearest whole divisors to CSS_GROWTH_DIVISOR, which is 4.
    lag_ = std::max(0.0, lag_ + due(scene) / 5 - growth);
    lead_ = std::max(0.0, lead_ + growth - real_bytes(most_counted(scene)) / 3);
    const bool may_have_ended = rounds_ >= least_rounds || !rise_.is_regular();
    if (lead_ > rounding && may_have_ended && (!rise_.is_regular() || sample.high > longest_rtt)) {
      phase_ = Phase::over;
      return Fault::none;
    }
    if (lead_ > rounding) {
      if (!may_resume_) {
        return Fault::resumes_early;
      }
      has_resumed_ = true;
      begin(Phase::slow_start, scene);
      return Fault::none;
    }
    if (lag_ > rounding) {
      phase_ = Phase::over;
      return may_have_ended ? Fault::none : Fault::ends_early;
    }
    // No baseline can be under the least RTT that counts as a rise.
    const bool has_fallen = sample.high < RttRise::risen_from(rise_.least()).low;
    if (is_overdue(scene, has_fallen && !may_have_ended, {})) {
      return Fault::resumes_late;
    }
    return rounds_since_dip_ >= most_rounds && rise_.is_regular() && sample.high <= longest_rtt &&
                   scene.reading().use.owed > Bytes{}
               ? Fault::ends_late
               : Fault::none;
  }

  // A sender that paces has no limit (RFC 9406 §4.3).
  static Bytes most_counted(const Scene& scene) {
    const std::int64_t limit = scene.parameters.slow_start_limit;
    const Bytes all = scene.transition.full_bytes;
    return limit < Parameters{}.slow_start_limit ? std::min(all, scene.mss() * limit) : all;
  }

  static double due(const Scene& scene) {
    return real_bytes(
        std::min(scene.reading().use.owed, scene.mss() * scene.parameters.slow_start_limit));
  }

  void begin(Phase phase, const Scene& scene) {
    phase_ = phase;
    may_resume_ = recent_.low < recent_.high;
    round_end_ = scene.tracker.usage().next_number();
    rounds_ = rounds_since_dip_ = 0;
    lag_ = lead_ = 0;
    owed_.reset();
  }

  // Whether `calls_for_it` has held of every ACK for as long as any stack needs to respond.
  bool is_overdue(const Scene& scene, bool calls_for_it, Time rtt) {
    // A round of ten ACKs has its eight samples, wherever it is cut.
    const bool has_samples = scene.event->bytes() * 10 <= (owed_ ? owed_->window : scene.before());
    if (!calls_for_it || !has_samples || !rise_.is_regular() || !scene.reading().use.is_all_owed) {
      owed_.reset();
      return false;
    }
    if (!owed_) {
      owed_ = {scene.now(), rtt, scene.before()};
    }
    // Even the ACK of a short packet is a sample, but it shows little of the rate.
    const bool counts =
        scene.transition.sent_at > owed_->since + Time{scene.parameters.clock_error_us()} &&
        scene.event->bytes() >= scene.mss();
    owed_->acks += counts ? 1 : 0;
    return owed_->acks > acks_to_respond;
  }

  RttRise rise_;
  Phase phase_ = Phase::slow_start;
  Fault fault_ = Fault::none;
  std::optional<Owed> owed_;
  // How far the window has lately fallen behind the least rate of its phase, and passed the most.
  double lag_ = 0;
  double lead_ = 0;
  Time slowed_at_;
  RttRise::Sample recent_{max_time, {}};
  bool may_resume_ = false;
  bool has_resumed_ = false;
  PacketNumber round_end_ = 0;
  int rounds_ = 0;
  int rounds_since_dip_ = 0;
};

}  // namespace

std::vector<Property> hystart_properties() {
  return {
      watched_by<SlowStartEndsForAReason>(
          {.name = "slow-start-ends-for-a-reason",
           .statement = "Without congestion, ssthresh ends slow start only after a rise in the RTT "
                        "or a train of ACKs that spans half of it, and is then near the window.",
           .source = "RFC 9002 §7.3.1; RFC 9406 §4.2",
           .needs = feature::ssthresh,
           .ground = &ground::declared,
           .topic = "slow start"}),
      watched_by<HyStartPlusPlus>(
          {.name = "hystart-slows-growth",
           .statement = "Slow start slows to a quarter when the RTT has risen by RFC 9406's "
                        "threshold, and not before. It resumes if the RTT falls back, and "
                        "otherwise ends after about five rounds.",
           .source = "RFC 9406 §4.2, §4.3",
           .ground = &ground::declared_mechanism,
           .topic = "slow start",
           .unfit_for = [](const Parameters& design) -> std::string_view {
             return design.declares_hystart ? "" : "the profile does not declare hystart";
           },
           .needs_long_slow_start = true}),
  };
}

}  // namespace cubicheck
