#include "properties/envelopes/allowance_properties.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/envelopes/threshold.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// `can_send` stands in for the window, so it is held to the window on both sides.
class AllowanceKeepsWindow {
 public:
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    const Moment<>& after = scene.transition.after;
    if (!after.seen.can_send.is_set || scene.event->precedes_its_ack()) {
      return {!after.seen.can_send.is_set, true};
    }
    const Bytes allowed = after.seen.can_send.value;
    const bool is_recovering = scene.transition.recovery.may_be_open;
    // RFC 9002 §7.3.2 lets one packet go as recovery begins, and a sender may pass its window by
    // another. PRR lets out at most what was in flight at the loss, which a stack may add to the
    // room in its window.
    const Bytes for_prr =
        std::max(scene.transition.recovery.peak, scene.tracker.reduction().flight);
    most_ = std::max(after.seen.cwnd + scene.mss() * 2 + (is_recovering ? for_prr : Bytes{}) -
                         after.bytes_in_flight,
                     Bytes{});
    least_ = std::max(after.is_idle() ? 1_bytes : Bytes{}, owed(scene));
    return {true, std::max(allowed, Bytes{}) >= least_ && allowed <= most_};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const Moment<>& after = scene.transition.after;
    const Bytes allowed = after.seen.can_send.value;
    if (allowed <= Bytes{} && after.is_idle()) {
      return fmt::format("At {} nothing is in flight and nothing may be sent, so no ACK will come.",
                         to_string(scene.now()));
    }
    return fmt::format(
        "At {}, {} recovery, with {} bytes in flight and a window of {}, can_send should be {} to "
        "{}. It is {}.",
        to_string(scene.now()), scene.transition.recovery.may_be_open ? "in" : "outside",
        after.bytes_in_flight.value, after.seen.cwnd.value, least_.value, most_.value,
        allowed.value);
  }

 private:
  static Bytes owed(const Scene& scene) {
    const Moment<>& after = scene.transition.after;
    const Recovery<>& recovery = scene.transition.recovery;
    // TCP's recovery lasts until all that was in flight at the loss has been answered.
    if (recovery.may_be_open || after.oldest_sent_at < recovery.fresh_from) {
      return {};
    }
    const Bytes room = after.seen.cwnd - after.bytes_in_flight - scene.mss();
    if (!scene.parameters.paces && !scene.parameters.is_rate_based()) {
      return room;
    }
    if (!scene.transition.is_ack) {
      return {};
    }
    // A pacer may hold back all but what the wait has earned, even at a quarter of a window an RTT
    // and with a debt of two probes. None keeps its bursts under two packets.
    const Usage& usage = scene.tracker.usage();
    const double rtts = real_seconds(scene.now() - usage.last_sent()) /
                        real_seconds(std::max(usage.max_rtt(), 1_us));
    const Bytes earned{
        static_cast<std::int64_t>(real_bytes(after.seen.cwnd) * std::min(rtts, 1.0) / 4)};
    return std::min({room, earned - scene.mss() * 2, scene.mss() * 2});
  }

  Bytes least_;
  Bytes most_;
};

// RFC 9937's allowance, for any threshold that the design may set, any reading of RecoverFS, and
// either of its bounds below the threshold.
class PrrIsProportional {
 public:
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    const Transition<>& transition = scene.transition;
    const Reading& reading = scene.reading();
    if (transition.is_send) {
      return on_send(scene);
    }
    const double acked = transition.is_ack ? real_bytes(scene.event->bytes()) : 0;
    if (reading.reduces || reading.collapses) {
      begin(scene, acked);
    }
    if (transition.is_late_ack) {
      return on_late_ack(scene);
    }
    // With nothing in flight there are no more ACKs to spread the sends over.
    is_on_ &= !transition.after.is_idle() &&
              !(transition.is_ack && transition.sent_at >= stale_before_) && !reading.may_undo &&
              !transition.overrides_reduction() && !transition.may_be_congestion;
    is_bounded_ = is_on_ && transition.is_ack;
    if (!is_bounded_) {
      return {};
    }
    delivered_ += reading.reduces ? 0 : acked;
    set_bounds(scene, acked);
    return judge(scene);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "By {}, {:.0f} bytes have been delivered in this recovery and {:.0f} sent. PRR "
        "then allows {:.0f} to {:.0f} more, and the controller allows {:.0f}.",
        to_string(scene.now()), delivered_, out_, std::max(least_, 0.0), std::max(most_, 0.0),
        allowed_);
  }

 private:
  // Each send uses up its bytes of what the last ACK allowed.
  Outcome<> on_send(const Scene& scene) {
    const double bytes = real_bytes(scene.event->bytes());
    out_ += bytes;
    least_ -= bytes;
    most_ -= bytes;
    return is_bounded_ ? judge(scene) : Outcome<>{};
  }

  // Unless it undoes the reduction, its packets may count as delivered, and that is all.
  Outcome<> on_late_ack(const Scene& scene) {
    const bool may_undo =
        scene.growth() != Bytes{} ||
        scene.after() + scene.mss() >= scene.tracker.reduction().before ||
        threshold_in(scene.transition.after.seen) != threshold_in(scene.transition.before.seen);
    is_on_ &= !may_undo;
    is_bounded_ = is_on_;
    if (!is_on_) {
      return {};
    }
    const double late = real_bytes(scene.event->bytes());
    const double allowed_before = most_;
    delivered_ += late;
    uncounted_ += late;
    set_bounds(scene, late);
    most_ = std::max(most_, allowed_before);
    least_ = 0;
    return judge(scene);
  }

  void set_bounds(const Scene& scene, double acked) {
    const double flight = real_bytes(scene.transition.after.bytes_in_flight);
    const double mss = real_bytes(scene.mss());
    // Each of the two counts may be rounded to whole packets.
    const double rounding = 2 * mss;
    const double proportional =
        delivered_ * threshold_.high / std::max(recover_fs_.low, threshold_.high) - out_;
    const double as_in_slow_start =
        std::min(threshold_.high - flight, std::max(delivered_ - out_, acked) + mss);
    most_ = std::max({flight > threshold_.low ? proportional : 0, as_in_slow_start,
                      real_bytes(scene.highest_floor()) - flight, 0.0}) +
            rounding;
    const double counted = delivered_ - uncounted_;
    const double least_share = counted * threshold_.low / recover_fs_.high - out_;
    const double conserving = std::min(threshold_.low - flight, counted - out_);
    least_ = (flight > threshold_.high ? least_share : conserving) - rounding;
  }

  Outcome<> judge(const Scene& scene) {
    const Moment<>& after = scene.transition.after;
    allowed_ = std::max(real_bytes(room_in(after.seen, after.bytes_in_flight)), 0.0);
    return {true, allowed_ >= least_ && allowed_ <= std::max(most_, 0.0)};
  }

  void begin(const Scene& scene, double acked) {
    const Frame<>& frame = scene.transition.recovery.frame;
    is_on_ =
        scene.tracker.reduction().is_certain && !scene.reading().collapses && !frame.was_recovering;
    // PRR is for the recovery from a loss. A mark may cut at once.
    is_on_ &= !frame.is_marked && scene.transition.recovery.is_open;
    stale_before_ = scene.transition.recovery.stale_before;
    threshold_ = scene.tracker.threshold();
    recover_fs_ = {real_bytes(scene.transition.after.bytes_in_flight),
                   real_bytes(std::max(frame.flight, frame.window))};
    delivered_ = uncounted_ = acked;
    out_ = 0;
  }

  bool is_on_ = false;
  // The bounds are those of the latest ACK, and only sends have come since.
  bool is_bounded_ = false;
  Time stale_before_;
  Interval threshold_;
  Interval recover_fs_;
  double delivered_ = 0;
  // A stack may leave out the ACK that declared the loss, and late ones.
  double uncounted_ = 0;
  double out_ = 0;
  double least_ = 0;
  double most_ = 0;
  double allowed_ = 0;
};

}  // namespace

std::vector<Property> allowance_properties() {
  return {
      watched_by<AllowanceKeepsWindow>(
          {.name = "can-send-keeps-window",
           .statement = "Outside recovery, can_send is the room in the window, within two packets; "
                        "a pacer may hold back what it has not yet earned. In recovery it passes "
                        "that room by no more than PRR can. It is never 0 with nothing in flight.",
           .source = "RFC 9002 §7",
           .needs = feature::can_send,
           .ground = &ground::unintended,
           .holds_of_any_family = true}),
      watched_by<PrrIsProportional>(
          {.name = "prr-is-proportional",
           .statement = "In the recovery from a loss, each ACK lets out its share of the reduced "
                        "window while the "
                        "flight is above that. Below it, an ACK lets out what was delivered, and "
                        "no more than slow start would.",
           .source = "RFC 9937",
           .ground = &ground::declared_mechanism,
           .unfit_for = [](const Parameters& design) -> std::string_view {
             return design.declares_prr ? "" : "the profile does not declare prr";
           }}),
  };
}

}  // namespace cubicheck
