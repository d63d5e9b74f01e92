#include "properties/envelopes/declared_properties.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/words.hpp"

namespace cubicheck {
namespace {

constexpr Ground where_declared{"error: the profile declares it",
                                [](const Parameters&) { return true; }};

// Stacks draw the boundaries of rounds in different places, so this waits for a rise in the RTT
// that each of them must see: a step up from all samples so far, which then lasts, with a full
// window and ACKs enough for RFC 9406's eight samples in any round.
class HyStartSlows {
 public:
  static constexpr Occasions occasions = occasion::ack | occasion::congestion;

  Outcome<> observe(const Scene& scene) {
    const Event& event = *scene.event;
    is_over_ |= scene.transition.is_loss || !scene.tracker.connection().hystart;
    if (is_over_ || !scene.transition.is_ack) {
      return {};
    }
    if (round_ == 0) {
      await_rise(scene);
      return {};
    }
    is_over_ = event.latest_rtt < highest_ || !has_many_acks(scene);
    highest_ = event.latest_rtt;
    acked_ += event.bytes();
    if (is_over_ || event.packets.back().number < round_end_) {
      return {};
    }
    growth_ = scene.after() - window_;
    last_acked_ = acked_;
    const Bytes rounding = scene.mss() * 2;
    begin_round(scene);
    if (round_ - 1 == slowed_by) {
      // Between a quarter and the whole, and as much as congestion avoidance may add.
      return {true, growth_ <= last_acked_ / 2 + rounding};
    }
    // On a longer path the cubic curve could by now be as steep as the conservative phase.
    is_over_ = round_ > ended_by;
    return {is_over_ && highest_ <= 250_ms, growth_ <= last_acked_ / 6 + rounding};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "The RTT rose from {} at most to {} at {}, and stayed there. In round {} after that, which "
        "ends at {}, ACKs of {} bytes still add {} to the window; {}.",
        to_string(before_rise_), to_string(highest_), to_string(rose_at_), round_ - 1,
        to_string(scene.now()), last_acked_.value, growth_.value,
        is_over_ ? "slow start should have ended" : "HyStart++ adds a quarter");
  }

 private:
  // The stack's round that straddles the rise, and the first whole one after it, which sees it.
  static constexpr int slowed_by = 3;
  // RFC 9406 §4.3: five conservative rounds, and one for where the stack's rounds begin.
  static constexpr int ended_by = slowed_by + 6;

  static bool has_many_acks(const Scene& scene) {
    return scene.reading().use.is_saturated && scene.event->bytes() * 16 <= scene.before();
  }

  void await_rise(const Scene& scene) {
    // RFC 9406 §4.2 and §4.3.
    const Time threshold =
        std::clamp(highest_ / 8, 4_ms, 16_ms) + Time{2 * scene.parameters.tick_us};
    const Time rtt = scene.event->latest_rtt;
    // After an ACK of a whole flight, a stack's next round may hold one sample and hide the rise.
    const bool is_steady =
        scene.reading().use.is_saturated && scene.event->bytes() * 4 <= scene.before();
    samples_ = is_steady ? samples_ + 1 : 0;
    if (samples_ > 8 && rtt >= highest_ + threshold && has_many_acks(scene)) {
      before_rise_ = highest_;
      rose_at_ = scene.now();
      begin_round(scene);
    }
    highest_ = std::max(highest_, rtt);
  }

  void begin_round(const Scene& scene) {
    ++round_;
    round_end_ = scene.tracker.usage().next_number();
    window_ = scene.after();
    acked_ = {};
  }

  bool is_over_ = false;
  int round_ = 0;
  std::int64_t samples_ = 0;
  PacketNumber round_end_ = 0;
  Time highest_;
  Time before_rise_;
  Time rose_at_;
  Bytes window_;
  Bytes acked_;
  Bytes last_acked_;
  Bytes growth_;
};

// RFC 9937's allowance, for any threshold that the design may set and any reading of RecoverFS.
class PrrIsProportional {
 public:
  static constexpr Occasions occasions = occasion::any;

  Outcome<> observe(const Scene& scene) {
    const Transition<>& transition = scene.transition;
    const Reading& reading = scene.reading();
    if (transition.is_send) {
      out_ += real_bytes(scene.event->bytes());
      return {};
    }
    const double acked = transition.is_ack ? real_bytes(scene.event->bytes()) : 0;
    if (reading.reduces || reading.collapses) {
      begin(scene, acked);
    }
    is_on_ &= transition.recovery.is_open && !reading.may_undo;
    if (!is_on_ || !transition.is_ack || reading.reduces) {
      return {};
    }
    delivered_ += acked;
    const double flight = real_bytes(transition.after.bytes_in_flight);
    const double mss = real_bytes(scene.mss());
    const double proportional =
        delivered_ * threshold_.high / std::max(recover_fs_.low, threshold_.high) - out_;
    const double bounded =
        std::min(threshold_.high - flight, std::max(delivered_ - out_, acked) + mss);
    // Each of the two counts may be rounded to whole packets.
    most_ = std::max({flight > threshold_.low ? proportional : 0, bounded,
                      real_bytes(scene.highest_floor()) - flight, 0.0}) +
            2 * mss;
    least_ = flight > threshold_.high
                 ? (delivered_ - first_acked_) * threshold_.low / recover_fs_.high - out_ - 2 * mss
                 : 0;
    allowed_ =
        std::max(real_bytes(room_in(transition.after.seen, transition.after.bytes_in_flight)), 0.0);
    return {true, allowed_ >= least_ && allowed_ <= most_};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "By the ACK at {}, {:.0f} bytes have been delivered in this recovery and {:.0f} sent. PRR "
        "then allows {:.0f} to {:.0f} more, and the controller allows {:.0f}.",
        to_string(scene.now()), delivered_, out_, std::max(least_, 0.0), most_, allowed_);
  }

 private:
  void begin(const Scene& scene, double acked) {
    const Frame<>& frame = scene.transition.recovery.frame;
    is_on_ =
        scene.tracker.reduction().is_certain && !scene.reading().collapses && !frame.was_recovering;
    threshold_ = scene.tracker.threshold();
    recover_fs_ = {real_bytes(scene.transition.after.bytes_in_flight),
                   real_bytes(std::max(frame.flight, frame.window))};
    delivered_ = first_acked_ = acked;
    out_ = 0;
  }

  bool is_on_ = false;
  Interval threshold_;
  Interval recover_fs_;
  double delivered_ = 0;
  double first_acked_ = 0;
  double out_ = 0;
  double least_ = 0;
  double most_ = 0;
  double allowed_ = 0;
};

}  // namespace

std::vector<Property> declared_properties() {
  return {
      watched_by<HyStartSlows>(
          {.name = "hystart-slows-growth",
           .statement =
               "After a lasting rise in the RTT, slow start slows within three rounds, and "
               "ends within six more.",
           .source = "RFC 9406 §4.2",
           .ground = &where_declared,
           .unfit_for = [](const Parameters& design) -> std::string_view {
             return design.declares_hystart ? "" : "the profile does not declare hystart";
           },
           .needs_long_slow_start = true}),
      watched_by<PrrIsProportional>(
          {.name = "prr-is-proportional",
           .statement = "In recovery, each ACK lets out its share of the reduced window while the "
                        "flight is above that, and no more than slow start would below it.",
           .source = "RFC 9937",
           .ground = &where_declared,
           .unfit_for = [](const Parameters& design) -> std::string_view {
             return design.declares_prr ? "" : "the profile does not declare prr";
           }}),
  };
}

}  // namespace cubicheck
