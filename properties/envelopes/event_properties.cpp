#include "properties/envelopes/event_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

constexpr Bytes no_threshold{infinity};

Bytes threshold_in(const Observation<>& seen) {
  return seen.ssthresh.is_set ? seen.ssthresh.value : no_threshold;
}

std::string threshold_text(Bytes threshold) {
  return threshold == no_threshold ? "none" : std::to_string(threshold.value);
}

// "moves the window from 1 to 2 bytes", or the same of ssthresh if only that moved.
std::string movement(const Scene& scene) {
  if (scene.growth() != Bytes{}) {
    return fmt::format("moves the window from {} to {} bytes", scene.before().value,
                       scene.after().value);
  }
  return fmt::format("moves ssthresh from {} to {}",
                     threshold_text(threshold_in(scene.transition.before.seen)),
                     threshold_text(threshold_in(scene.transition.after.seen)));
}

// Events of these kinds say nothing about the path.
template <EventKind... kinds>
struct ChangesNothing {
  static constexpr Occasions occasions = occasion::other;

  static Outcome<> observe(const Scene& scene) {
    const Transition<>& transition = scene.transition;
    // Under PRR, the window follows the flight until recovery ends.
    const bool follows_flight = scene.parameters.prr && transition.recovery.may_be_open;
    return {((scene.kind == kinds) || ...),
            (scene.growth() == Bytes{} || follows_flight) &&
                threshold_in(transition.before.seen) == threshold_in(transition.after.seen)};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("The {} at {} says nothing about congestion on the path, yet it {}.",
                       name_of(scene.kind), to_string(scene.now()), movement(scene));
  }
};

// The reductions of a run, each with the packets whose loss it answered.
class Reductions {
 public:
  void observe(const Scene& scene) {
    const Event& event = *scene.event;
    if (event.kind == EventKind::path || event.kind == EventKind::mss) {
      // Windows from before are in other terms.
      all_ = {{.peak = no_threshold, .has_evidence = event.kind == EventKind::mss}};
    } else if (event.kind == EventKind::late_ack) {
      note_evidence(event);
    } else if (scene.transition.is_loss || event.kind == EventKind::retransmission_timeout ||
               is_in_frame_) {
      note_congestion(scene);
    }
  }

  [[nodiscard]] bool has_evidence() const { return all_.back().has_evidence; }

  // The window before the earliest of the latest reductions that have all proved spurious.
  [[nodiscard]] Bytes peak() const {
    Bytes peak;
    for (auto one = all_.rbegin(); one != all_.rend() && one->has_evidence; ++one) {
      peak = std::max(peak, one->peak);
    }
    return peak;
  }

 private:
  struct One {
    Time at{-1'000'000'000};
    Bytes peak;
    bool has_evidence = false;
    std::vector<PacketNumber> lost;
  };

  void note_congestion(const Scene& scene) {
    const Event& event = *scene.event;
    if (!is_in_frame_) {
      frame_ = {.at = event.now,
                .peak = std::max(scene.before(), scene.transition.before.bytes_in_flight)};
      window_ = scene.before();
      is_fresh_ = false;
    }
    if (event.kind == EventKind::ack) {
      // A stack that takes a frame's ACKs first cuts from a larger window.
      frame_.peak += scene.transition.full_bytes;
    } else {
      const Time tick{2 * scene.parameters.clock_error_us()};
      is_fresh_ |= event.packets.back().sent_at > all_.back().at + tick && event.more.count < 2;
    }
    if (event.kind == EventKind::loss || event.kind == EventKind::retransmission_timeout) {
      for (const Packet& packet : event.packets) {
        frame_.lost.push_back(packet.number);
      }
    }
    is_in_frame_ = event.precedes_its_ack();
    if (is_in_frame_) {
      return;
    }
    // What is not surely a new reduction counts as part of the last, which asks less.
    const bool is_gradual = scene.parameters.prr && event.kind != EventKind::retransmission_timeout;
    if (is_fresh_ && (is_gradual ? scene.transition.recovery.has_begun : scene.after() < window_)) {
      all_.push_back(frame_);
    } else {
      all_.back().peak = std::max(all_.back().peak, frame_.peak);
      all_.back().lost.insert(all_.back().lost.end(), frame_.lost.begin(), frame_.lost.end());
    }
  }

  void note_evidence(const Event& event) {
    const auto is_named = [&](PacketNumber number) {
      return std::binary_search(
          event.packets.begin(), event.packets.end(), Packet{number},
          [](const Packet& a, const Packet& b) { return a.number < b.number; });
    };
    // No stack keeps more than a few windows to go back to.
    constexpr std::size_t most_kept = 16;
    all_.erase(all_.begin(),
               all_.end() - static_cast<std::ptrdiff_t>(std::min(all_.size(), most_kept)));
    for (One& one : all_) {
      one.has_evidence =
          one.has_evidence || std::any_of(one.lost.begin(), one.lost.end(), is_named);
    }
  }

  std::vector<One> all_{1};
  One frame_;
  Bytes window_;
  bool is_fresh_ = false;
  bool is_in_frame_ = false;
};

template <bool with_evidence>
struct Undo {
  static constexpr Occasions occasions = occasion::ack | occasion::congestion | occasion::other;

  Outcome<> observe(const Scene& scene) {
    reductions.observe(scene);
    if (scene.kind != EventKind::late_ack || reductions.has_evidence() != with_evidence) {
      return {};
    }
    // A stack may count the packets as acknowledged, and round.
    const Bytes most =
        std::max(scene.before(), reductions.peak()) + scene.mss() * (scene.packets + 1);
    return {true, scene.after() <= most};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return with_evidence
               ? fmt::format(
                     "The late ACK at {} {}, though it was {} at most before the reduction "
                     "that this undoes.",
                     to_string(scene.now()), movement(scene), reductions.peak().value)
               : fmt::format(
                     "The late ACK at {} {}, though no packet whose loss the latest "
                     "reduction answered has been acknowledged.",
                     to_string(scene.now()), movement(scene));
  }

  Reductions reductions;
};

struct TimeoutCollapses {
  static constexpr Occasions occasions = occasion::other;

  static Outcome<> observe(const Scene& scene) {
    return {
        scene.kind == EventKind::retransmission_timeout && scene.before() > scene.highest_floor(),
        scene.after() <= scene.highest_floor()};
  }
  static std::string cause(const Scene& scene) {
    return fmt::format("The timeout at {} should leave the loss window, and leaves {} bytes.",
                       to_string(scene.now()), scene.after().value);
  }
};

struct TimeoutLowersOnce {
  static constexpr Occasions occasions = occasion::other;

  static Outcome<> observe(const Scene& scene) {
    const Bytes before = threshold_in(scene.transition.before.seen);
    return {scene.kind == EventKind::retransmission_timeout && scene.event->more.count > 1,
            threshold_in(scene.transition.after.seen) >= before};
  }
  static std::string cause(const Scene& scene) {
    return fmt::format(
        "Timeout {} in a row, at {}, is of the same data as the first, yet it lowers ssthresh from "
        "{} to {}.",
        scene.event->more.count, to_string(scene.now()),
        threshold_text(threshold_in(scene.transition.before.seen)),
        threshold_text(threshold_in(scene.transition.after.seen)));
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
    }
    old_mss = std::exchange(last_mss, scene.mss());
  }

  // A stack keeps its bytes, keeps its packets, or applies the RFC's formula anew.
  [[nodiscard]] Bytes least() const {
    const Bytes scaled = in_packets_of(last_mss, seen.cwnd, mss);
    return std::min(seen.cwnd, seen.cwnd >= recommended_initial_window(mss)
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
  // Before the event.
  Bytes old_mss;
};

struct SizeKeepsWindow {
  static constexpr Occasions occasions = occasion::any | occasion::other;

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
  static constexpr Occasions occasions = occasion::any | occasion::other;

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
  static constexpr Occasions occasions = occasion::any | occasion::other;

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

struct AllowanceIsSane {
  static constexpr Occasions occasions = occasion::any | occasion::other;

  static Outcome<> observe(const Scene& scene) {
    const Moment<>& after = scene.transition.after;
    const bool is_recovering = scene.transition.recovery.may_be_open;
    if (!after.seen.can_send.is_set || scene.event->precedes_its_ack()) {
      return {!after.seen.can_send.is_set, true};
    }
    const Bytes allowed = after.seen.can_send.value;
    // RFC 9002 §7.3.2 lets one packet go as recovery begins, and PRR more while it lasts.
    const Bytes most = std::max(after.seen.cwnd - after.bytes_in_flight, Bytes{}) + scene.mss();
    return {true, (allowed > Bytes{} || !after.is_idle()) && (allowed <= most || is_recovering)};
  }

  static std::string cause(const Scene& scene) {
    const Moment<>& after = scene.transition.after;
    if (after.seen.can_send.value == Bytes{}) {
      return fmt::format("At {} nothing is in flight and nothing may be sent, so no ACK will come.",
                         to_string(scene.now()));
    }
    return fmt::format(
        "At {}, outside recovery, {} bytes may be sent, with {} in flight and a window of {}.",
        to_string(scene.now()), after.seen.can_send.value.value, after.bytes_in_flight.value,
        after.seen.cwnd.value);
  }
};

struct NoFutureTime {
  static constexpr Occasions occasions = occasion::any | occasion::other;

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
      watched_by<Undo<false>>(
          {.name = "undo-needs-its-own-packet",
           .statement =
               "A late ACK undoes a reduction only once a packet whose loss that reduction "
               "answered has been acknowledged.",
           .source = "RFC 9002 §7.3.2; RFC 9438 §4.9.2",
           .needs = feature::late_ack,
           .ground = &ground::must,
           .topic = "undo"}),
      watched_by<Undo<true>>(
          {.name = "undo-restores-no-more",
           .statement = "An undo leaves no larger a window than there was before the reduction.",
           .source = "RFC 9438 §4.9.2",
           .needs = feature::late_ack,
           .ground = &ground::unintended,
           .topic = "undo"}),
      watched_by<ChangesNothing<probe_timeout>>(
          {.name = "probe-timeout-cuts-nothing",
           .statement = "A probe timeout leaves the window and ssthresh as they are.",
           .source = "RFC 9002 §6.2",
           .needs = feature::probe_timeout,
           .ground = &ground::must}),
      watched_by<TimeoutCollapses>(
          {.name = "timeout-collapses-window",
           .statement = "A retransmission timeout takes the window to its minimum or below.",
           .source = "RFC 5681 §3.1; RFC 9438 §4.8",
           .needs = feature::retransmission_timeout,
           .ground = &ground::must}),
      watched_by<TimeoutLowersOnce>(
          {.name = "timeout-lowers-threshold-once",
           .statement = "A repeated retransmission timeout does not lower ssthresh again.",
           .source = "RFC 5681 §3.1",
           .needs = feature::retransmission_timeout | feature::ssthresh,
           .ground = &ground::must}),
      watched_by<ChangesNothing<discard>>(
          {.name = "discard-changes-nothing",
           .statement = "Discarded packets neither cut nor grow the window.",
           .source = "RFC 9002 §6.4",
           .needs = feature::discard,
           .ground = &ground::unintended}),
      watched_by<ChangesNothing<uncounted_send, uncounted_ack, uncounted_loss>>(
          {.name = "uncounted-changes-nothing",
           .statement = "Packets that do not count as in flight neither cut nor grow the window.",
           .source = "RFC 9002 §7, §B.5, §B.8",
           .needs = feature::uncounted,
           .ground = &ground::unintended}),
      watched_by<ChangesNothing<mtu_probe_loss>>(
          {.name = "mtu-probe-loss-changes-nothing",
           .statement = "The loss of a path MTU probe neither cuts nor grows the window.",
           .source = "RFC 9000 §14.4",
           .needs = feature::mtu_probe,
           .ground = &ground::unintended}),
      watched_by<SizeKeepsWindow>(
          {.name = "packet-size-keeps-window",
           .statement = "A new packet size keeps the window's bytes or its packets, or returns to "
                        "the initial window.",
           .source = "RFC 9002 §7.2",
           .needs = feature::mss,
           .ground = &ground::unintended,
           .topic = "packet size"}),
      watched_by<SizeKeepsInitialWindow>(
          {.name = "packet-size-keeps-initial-window",
           .statement =
               "Before any reduction, a new packet size leaves at least the initial window "
               "for that size.",
           .source = "RFC 9002 §7.2",
           .needs = feature::mss,
           .ground = &ground::declared,
           .topic = "packet size"}),
      watched_by<PathStartsAfresh>(
          {.name = "path-starts-afresh",
           .statement = "A new path starts with the initial window and threshold. Every other "
                        "property then judges it as a new connection.",
           .source = "RFC 9000 §9.4",
           .needs = feature::path,
           .ground = &ground::must,
           .topic = "path"}),
      watched_by<ChangesNothing<old_path_ack, old_path_loss>>(
          {.name = "old-path-changes-nothing",
           .statement = "Packets of the old path neither cut nor grow the new one's window.",
           .source = "RFC 9000 §9.4",
           .needs = feature::path,
           .ground = &ground::must,
           .topic = "path"}),
      watched_by<AllowanceIsSane>(
          {.name = "can-send-keeps-window",
           .statement = "can_send passes the window only in recovery, and is never 0 with nothing "
                        "in flight.",
           .source = "RFC 9002 §7",
           .needs = feature::can_send,
           .ground = &ground::must}),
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
