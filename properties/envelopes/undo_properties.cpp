#include "properties/envelopes/undo_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "properties/envelopes/threshold.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// A stack may count the packets of a late ACK as acknowledged, and round.
Bytes growth_of_late_ack(const Scene& scene) { return scene.mss() * (scene.packets + 1); }

template <bool with_evidence>
struct UndoCeiling {
  static constexpr Occasions occasions = occasion::other;

  static Outcome<> observe(const Scene& scene) {
    const ReductionLog& log = scene.tracker.reduction_log();
    if (!scene.transition.is_late_ack || has_evidence(scene) != with_evidence) {
      return {};
    }
    const Bytes peak = with_evidence ? log.peak() : Bytes{};
    return {true, scene.after() <= std::max(scene.before(), peak) + growth_of_late_ack(scene) &&
                      threshold_in(scene.transition.after.seen) <= most_threshold(scene)};
  }

  static bool has_evidence(const Scene& scene) {
    const ReductionLog& log = scene.tracker.reduction_log();
    const Parameters& design = scene.parameters;
    return log.has_evidence() &&
           !(design.undo_waits_for_all && !design.is_measured && log.misses_a_packet());
  }

  // An undo may also set the threshold to the window that it restores, as RFC 4015 §3.1 does.
  static Bytes most_threshold(const Scene& scene) {
    const ReductionLog& log = scene.tracker.reduction_log();
    const Bytes before = threshold_in(scene.transition.before.seen);
    const double prior = with_evidence ? log.prior().threshold : 0;
    if (prior >= real_bytes(no_threshold) / 2) {
      return no_threshold;
    }
    return std::max({before, log.peak(), Bytes{static_cast<std::int64_t>(prior)}}) + scene.mss();
  }

  static std::string cause(const Scene& scene) {
    if (!with_evidence) {
      return fmt::format(
          "The late ACK at {} {}, though {}.", to_string(scene.now()), movement(scene),
          scene.tracker.reduction_log().has_evidence()
              ? "a packet whose loss the latest reduction answered is still missing"
              : "no packet whose loss the latest reduction answered has been acknowledged");
    }
    const Bytes threshold = threshold_in(scene.transition.after.seen);
    if (threshold > most_threshold(scene)) {
      return fmt::format(
          "The late ACK at {} sets ssthresh to {}, though neither it nor the window was over {} "
          "before the reduction that this undoes.",
          to_string(scene.now()), threshold_text(threshold), most_threshold(scene).value);
    }
    return fmt::format(
        "The late ACK at {} {}, though it was {} at most before the reduction that this undoes.",
        to_string(scene.now()), movement(scene), scene.tracker.reduction_log().peak().value);
  }
};

// Stacks give up an undo at different times, so one is owed only where all agree. But one that does
// show must be whole.
class UndoFloor {
 public:
  static constexpr Occasions occasions = occasion::recovery | occasion::other;

  Outcome<> observe(const Scene& scene) {
    const bool was_open = std::exchange(is_open_, scene.transition.recovery.is_open);
    const ReductionLog& log = scene.tracker.reduction_log();
    if (!scene.transition.is_late_ack || !log.is_plainly_spurious()) {
      return {};
    }
    const Observation<>& prior = log.seen_before();
    const Moment<>& after = scene.transition.after;
    window_ = within_rounding(scene, std::min(prior.cwnd, scene.parameters.maximum(scene.mss())));
    // The ACK that declared the loss may first have ended HyStart's slow start.
    const bool may_have_left =
        scene.parameters.hystart && scene.tracker.may_leave_slow_start(prior.cwnd);
    threshold_ = within_rounding(
        scene, std::min(threshold_in(prior), may_have_left ? prior.cwnd : no_threshold));
    const bool shows = scene.growth() > growth_of_late_ack(scene);
    // RFC 9438 §4.9.2 restores nothing once the window has grown back.
    const bool is_owed = was_open && is_prompt(scene) && scene.before() < window_;
    const Bytes flight_limit = after.bytes_in_flight + room_in(after.seen, after.bytes_in_flight);
    return {shows || is_owed, std::min(scene.after(), std::max(flight_limit, Bytes{})) >= window_ &&
                                  threshold_in(after.seen) >= threshold_};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    const ReductionLog& log = scene.tracker.reduction_log();
    const Observation<>& seen = scene.transition.after.seen;
    std::string left =
        fmt::format("It leaves ssthresh at {}, where it was {}", threshold_text(threshold_in(seen)),
                    threshold_text(threshold_in(log.seen_before())));
    if (seen.cwnd < window_) {
      left = fmt::format("It leaves a window of {} bytes, where there were {}", seen.cwnd.value,
                         log.seen_before().cwnd.value);
    } else if (threshold_in(seen) >= threshold_) {
      left = fmt::format("The window is back at {} bytes, but with {} in flight can_send is {}",
                         seen.cwnd.value, scene.transition.after.bytes_in_flight.value,
                         seen.can_send.value.value);
    }
    return fmt::format(
        "With the late ACK at {}, every packet whose loss caused the reduction at {} has arrived, "
        "so "
        "that should be undone. {}.",
        to_string(scene.now()), to_string(log.time()), left);
  }

 private:
  // A tenth, as for a reduction, and a packet.
  static Bytes within_rounding(const Scene& scene, Bytes bytes) {
    return bytes - bytes / 10 - scene.mss();
  }

  // Some stacks undo only within an RTT. Some wait until no lost packet at all is missing, and give
  // up on one after a few probe timeouts.
  static bool is_prompt(const Scene& scene) {
    const ReductionLog& log = scene.tracker.reduction_log();
    const Usage& usage = scene.tracker.usage();
    return scene.now() - log.time() < usage.min_rtt() &&
           scene.now() - log.last_real_loss() > usage.max_rtt() * 10 + 1_s;
  }

  bool is_open_ = false;
  Bytes window_;
  Bytes threshold_;
};

std::string_view unless_undo_is_declared(const Parameters& design) {
  if (!design.declares_undo) {
    return "the profile does not declare undo";
  }
  return design.undoes_blindly ? "the design undoes without waiting for a late ACK" : "";
}

}  // namespace

std::vector<Property> undo_properties() {
  return {
      watched_by<UndoCeiling<false>>(
          {.name = "undo-needs-its-own-packet",
           .statement =
               "A late ACK undoes a reduction only once a packet whose loss that reduction "
               "answered has been acknowledged, or with undo_waits_for_all, every such packet.",
           .source = "RFC 9002 §7.3.2; RFC 9438 §4.9.2",
           .needs = feature::late_ack,
           .ground = &ground::must,
           .topic = "undo"}),
      watched_by<UndoCeiling<true>>(
          {.name = "undo-restores-no-more",
           .statement =
               "An undo leaves no larger a window or ssthresh than there was before the reduction.",
           .source = "RFC 9438 §4.9.2",
           .needs = feature::late_ack,
           .ground = &ground::unintended,
           .topic = "undo"}),
      watched_by<UndoFloor>(
          {.name = "undo-restores-no-less",
           .statement = "Once every packet whose loss a reduction answered has been acknowledged, "
                        "the window and ssthresh are as they were before it.",
           .source = "RFC 9438 §4.9.2",
           .needs = feature::late_ack,
           .ground = &ground::declared_mechanism,
           .topic = "undo",
           .unfit_for = unless_undo_is_declared}),
  };
}

}  // namespace cubicheck
