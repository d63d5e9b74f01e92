#include "properties/envelopes/event_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "properties/envelopes/threshold.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

// Events of these kinds say nothing about the path.
template <EventKind... kinds>
struct ChangesNothing {
  static constexpr Occasions occasions = occasion::other;

  static Outcome<> observe(const Scene& scene) {
    const Transition<>& transition = scene.transition;
    // Under PRR, the window follows the flight until recovery ends.
    const bool follows_flight =
        scene.parameters.cuts_gradually() && transition.recovery.may_be_open;
    // RFC 9002 §7 lets a sender heed the loss of a packet with only an ACK.
    const bool is_heeded =
        scene.kind == EventKind::uncounted_loss && scene.parameters.heeds_uncounted_loss;
    return {((scene.kind == kinds) || ...),
            (is_heeded && scene.after() <= std::max(scene.before(), scene.highest_floor())) ||
                ((scene.growth() == Bytes{} || follows_flight) &&
                 threshold_in(transition.before.seen) == threshold_in(transition.after.seen))};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The {} at {} says nothing about congestion on the path, yet it {}.",
                       name_of(scene.kind), to_string(scene.now()), movement(scene));
  }
};

// RFC 5681 §3.1's loss window is one packet. A stack may keep its usual minimum instead.
struct TimeoutCollapses {
  static constexpr Occasions occasions = occasion::congestion;

  static Bytes most(const Scene& scene) {
    // The floor of a rate-based design is not measured.
    return scene.parameters.is_rate_based() ? scene.highest_floor()
                                            : scene.mss() * scene.parameters.lowest_packets();
  }

  static Outcome<> observe(const Scene& scene) {
    return {scene.transition.is_timeout && scene.before() > most(scene),
            scene.after() <= most(scene)};
  }
  static std::string cause(const Scene& scene) {
    return fmt::format("The timeout at {} should leave a window of {} bytes at most. It leaves {}.",
                       to_string(scene.now()), most(scene).value, scene.after().value);
  }
};

// How far it is lowered is for `threshold-after-cut`, which knows the design's beta.
struct TimeoutLowersOnce {
  static constexpr Occasions occasions = occasion::congestion;

  static Outcome<> observe(const Scene& scene) {
    const Transition<>& timeout = scene.transition;
    const Bytes after = threshold_in(timeout.after.seen);
    if (!timeout.is_timeout || scene.event->more.count > 1) {
      return {timeout.is_timeout, after == threshold_in(timeout.before.seen)};
    }
    // The mildest reduction that a profile can declare leaves 95%.
    const Bytes base = std::max(scene.before(), timeout.before.bytes_in_flight);
    return {timeout.recovery.frame.must_cut,
            after <= std::max(base - base / 20, scene.highest_floor()) + scene.mss()};
  }
  static std::string cause(const Scene& scene) {
    const std::string after = threshold_text(threshold_in(scene.transition.after.seen));
    if (scene.event->more.count < 2) {
      return fmt::format(
          "The timeout at {} should set ssthresh below the window of {} bytes. It leaves it at {}.",
          to_string(scene.now()), scene.before().value, after);
    }
    return fmt::format(
        "Timeout {} in a row, at {}, is of the same data as the first, yet it moves ssthresh from "
        "{} to {}.",
        scene.event->more.count, to_string(scene.now()),
        threshold_text(threshold_in(scene.transition.before.seen)), after);
  }
};

// RFC 9002 §7.2.
Bytes recommended_initial_window(Bytes mss) {
  return std::min(mss * 10, std::max(14'720_bytes, mss * 2));
}

Bytes in_packets_of(Bytes mss, Bytes window, Bytes old_mss) {
  return {static_cast<std::int64_t>(real_bytes(window) / real_bytes(old_mss) * real_bytes(mss))};
}

// What the connection began with, and what that comes to after a change of packet size.
struct Beginning {
  void observe(const Scene& scene) {
    if (mss == Bytes{}) {
      seen = scene.transition.before.seen;
      last_mss = mss = scene.tracker.connection().mss;
      was_asked_for_less = scene.tracker.connection().initial_window < mss * 10;
    }
    old_mss = std::exchange(last_mss, scene.mss());
  }

  // A stack keeps its bytes, keeps its packets, or applies the RFC's formula anew.
  [[nodiscard]] Bytes least() const {
    const Bytes scaled = in_packets_of(last_mss, seen.cwnd, mss);
    return std::min(seen.cwnd, seen.cwnd >= recommended_initial_window(mss) && !was_asked_for_less
                                   ? recommended_initial_window(last_mss)
                                   : scaled);
  }
  [[nodiscard]] Bytes most() const {
    return std::max({seen.cwnd, in_packets_of(last_mss, seen.cwnd, mss),
                     last_mss == mss ? Bytes{} : recommended_initial_window(last_mss)});
  }

  Observation<> seen;
  Bytes mss;
  Bytes last_mss;
  bool was_asked_for_less = false;
  // Before the event.
  Bytes old_mss;
};

struct SizeKeepsWindow {
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    first.observe(scene);
    if (scene.kind != EventKind::mss) {
      return {};
    }
    const Bytes scaled = in_packets_of(scene.mss(), scene.before(), first.old_mss);
    const Bytes rounding = std::max(scene.mss(), first.old_mss);
    // RFC 9002 §7.2 has a stack go back to the initial window if the size falls in the handshake.
    least = std::max(std::min({scene.before(), scaled, first.least()}) - rounding,
                     std::min(scaled, scene.mss()));
    most = std::max({scene.before(), scaled, first.most()}) + rounding;
    return {true, scene.after() >= least && scene.after() <= most};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "The change from packets of {} bytes to {}, at {}, {}. It should leave {} to {}.",
        first.old_mss.value, scene.mss().value, to_string(scene.now()), movement(scene),
        least.value, most.value);
  }

  Beginning first;
  Bytes least;
  Bytes most;
};

struct SizeKeepsInitialWindow {
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    first.observe(scene);
    has_fallen |= scene.kind != EventKind::mss && scene.growth() < Bytes{};
    if (scene.kind != EventKind::mss || has_fallen) {
      return {};
    }
    return {scene.before() >= first.least(), scene.after() >= first.least()};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "With no congestion so far, the change to packets of {} bytes, at {}, {}. The initial "
        "window for that size is {}.",
        scene.mss().value, to_string(scene.now()), movement(scene), first.least().value);
  }

  Beginning first;
  bool has_fallen = false;
};

struct PathStartsAfresh {
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    first.observe(scene);
    if (scene.kind != EventKind::path) {
      return {};
    }
    const Bytes least =
        std::min(first.least(), in_packets_of(scene.mss(), first.seen.cwnd, first.mss));
    // A threshold that starts at a stack's maximum may be in packets.
    keeps_threshold = threshold_in(scene.transition.after.seen) <
                      threshold_in(first.seen) / (first.seen.ssthresh.is_set ? 64 : 1);
    return {true, scene.after() >= least && scene.after() <= first.most() && !keeps_threshold};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    if (keeps_threshold) {
      return fmt::format("The new path, at {}, starts with the old one's ssthresh of {}.",
                         to_string(scene.now()), scene.transition.after.seen.ssthresh.value.value);
    }
    return fmt::format(
        "The new path, at {}, starts with a window of {} bytes; the first began with {}.",
        to_string(scene.now()), scene.after().value, first.seen.cwnd.value);
  }

  Beginning first;
  bool keeps_threshold = false;
};

struct NoFutureTime {
  static constexpr Occasions occasions = occasion::every;

  // A controller may round its clock up.
  static const Variable* ahead(const Scene& scene) {
    const auto found =
        std::find_if(scene.times.begin(), scene.times.end(), [&](const Variable* time) {
          return *time->number > scene.now().value + scene.parameters.clock_error_us();
        });
    return found != scene.times.end() ? *found : nullptr;
  }

  static Outcome<> observe(const Scene& scene) {
    return {!scene.times.empty(), ahead(scene) == nullptr};
  }

  static std::string cause(const Scene& scene) {
    const Variable& time = *ahead(scene);
    return fmt::format("After the {} at {}, {} is {} ahead of the clock.", name_of(scene.kind),
                       to_string(scene.now()), printable(time.name),
                       to_string(Time{*time.number} - scene.now()));
  }
};

std::string_view unless_times_are_named(const Parameters& design) {
  return design.names_times ? "" : "the profile has no never_future";
}

}  // namespace

std::vector<Property> event_properties() {
  using enum EventKind;
  return {
      watched_by<ChangesNothing<probe_timeout>>(
          {.name = "probe-timeout-cuts-nothing",
           .statement = "A probe timeout leaves the window and ssthresh as they are.",
           .source = "RFC 9002 §4.7, §6.2",
           .needs = feature::probe_timeout,
           .ground = &ground::declared,
           .holds_of_any_family = true}),
      watched_by<TimeoutCollapses>(
          {.name = "timeout-collapses-window",
           .statement = "A retransmission timeout takes the window to its minimum or below.",
           .source = "RFC 5681 §3.1; RFC 9438 §4.8",
           .needs = feature::retransmission_timeout,
           .ground = &ground::must,
           .holds_of_any_family = true}),
      watched_by<TimeoutLowersOnce>(
          {.name = "timeout-lowers-threshold-once",
           .statement =
               "A retransmission timeout lowers ssthresh, and one that repeats leaves it alone.",
           .source = "RFC 5681 §3.1",
           .needs = feature::retransmission_timeout | feature::ssthresh,
           .ground = &ground::must}),
      watched_by<ChangesNothing<discard>>(
          {.name = "discard-changes-nothing",
           .statement = "Discarded packets neither cut nor grow the window.",
           .source = "RFC 9002 §6.4",
           .needs = feature::discard,
           .ground = &ground::unintended,
           .holds_of_any_family = true}),
      watched_by<ChangesNothing<uncounted_send, uncounted_ack, uncounted_loss>>(
          {.name = "uncounted-changes-nothing",
           .statement = "Packets that do not count as in flight neither grow the window nor, "
                        "unless the design has heeds_uncounted_loss, cut it.",
           .source = "RFC 9002 §7, §B.5, §B.8",
           .needs = feature::uncounted,
           .ground = &ground::unintended}),
      watched_by<ChangesNothing<mtu_probe_loss>>(
          {.name = "mtu-probe-loss-changes-nothing",
           .statement = "The loss of a path MTU probe neither cuts nor grows the window.",
           .source = "RFC 9000 §14.4",
           .needs = feature::mtu_probe,
           .ground = &ground::declared,
           .holds_of_any_family = true}),
      watched_by<SizeKeepsWindow>(
          {.name = "packet-size-keeps-window",
           .statement = "A new packet size keeps the window's bytes or its packets, or returns to "
                        "the initial window.",
           .source = "RFC 9002 §7.2",
           .needs = feature::mss,
           .ground = &ground::unintended,
           .topic = "packet size",
           .spans_paths = true}),
      watched_by<SizeKeepsInitialWindow>(
          {.name = "packet-size-keeps-initial-window",
           .statement =
               "Before any reduction, a new packet size leaves at least the initial window "
               "for that size.",
           .source = "RFC 9002 §7.2",
           .needs = feature::mss,
           .ground = &ground::declared,
           .topic = "packet size",
           .spans_paths = true}),
      watched_by<PathStartsAfresh>(
          {.name = "path-starts-afresh",
           .statement = "A new path starts with the initial window and threshold. Every other "
                        "property then judges it as a new connection.",
           .source = "RFC 9000 §9.4",
           .needs = feature::path,
           .ground = &ground::must,
           .topic = "path",
           .holds_of_any_family = true,
           .spans_paths = true}),
      watched_by<ChangesNothing<old_path_ack, old_path_loss>>(
          {.name = "old-path-changes-nothing",
           .statement = "Packets of the old path neither cut nor grow the new one's window.",
           .source = "RFC 9000 §9.4",
           .needs = feature::path,
           .ground = &ground::must,
           .topic = "path",
           .holds_of_any_family = true}),
      watched_by<NoFutureTime>(
          {.name = "no-future-time",
           .statement = "No variable that the profile lists in never_future is ahead of the clock.",
           .source = "the profile",
           .needs = feature::variables,
           .ground = &ground::unintended,
           .unfit_for = unless_times_are_named,
           .holds_of_any_family = true}),
      grounded({.name = "clock-origin-is-irrelevant",
                .statement = "The same events, whole ticks later, leave the same windows, even "
                             "across the wrap of a 32-bit clock.",
                .source = "RFC 9438 §4.2 measures only differences of time",
                .ground = &ground::unintended,
                .holds_of_any_family = true,
                .rerun = Rerun::shifted_clock}),
      grounded({.name = "connections-are-independent",
                .statement = "A connection has the same windows beside another as it has alone.",
                .source = "RFC 9002 §7 keeps a controller for each path",
                .needs = feature::connections,
                .ground = &ground::unintended,
                .holds_of_any_family = true,
                .rerun = Rerun::with_neighbour}),
  };
}

}  // namespace cubicheck
