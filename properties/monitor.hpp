#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "properties/parameters.hpp"
#include "properties/tracker.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

namespace rate {
class Meter;
}  // namespace rate

// All that a monitor may look at after an event.
struct Scene {
  const Parameters& parameters;
  const Transition<>& transition;
  const Tracker& tracker;
  // The event's kind, and how many packets it names.
  EventKind kind = EventKind::send;
  std::int64_t packets = 0;
  // Null but in `observe` and `cause`.
  const Event* event = nullptr;
  // Those of the controller's variables that the profile says are times, and that are set.
  std::span<const Variable* const> times;
  // Null unless the controller is rate-based and the run crosses a bottleneck.
  const rate::Meter* meter = nullptr;

  [[nodiscard]] const Reading& reading() const { return tracker.reading(); }
  [[nodiscard]] Time now() const { return transition.after.now; }
  [[nodiscard]] Bytes mss() const { return transition.mss; }
  [[nodiscard]] Bytes highest_floor() const { return mss() * parameters.highest_floor_packets(); }
  // The window.
  [[nodiscard]] Bytes before() const { return transition.before.seen.cwnd; }
  [[nodiscard]] Bytes after() const { return transition.after.seen.cwnd; }
  [[nodiscard]] Bytes growth() const { return after() - before(); }
};

// The events that a monitor needs to see, as a set of bits. Most events are plain sends.
using Occasions = std::uint8_t;
namespace occasion {
inline constexpr Occasions plain_send = 1U << 0U;
// One that finds nothing in flight, or changes the window.
inline constexpr Occasions notable_send = 1U << 1U;
inline constexpr Occasions ack = 1U << 2U;
// A loss, an ECN mark, persistent congestion or a retransmission timeout.
inline constexpr Occasions congestion = 1U << 3U;
// Any event that is not a send, an ACK or congestion. The tracker follows these for all monitors.
inline constexpr Occasions other = 1U << 4U;
// Those of the ACKs that declare congestion, or come while recovery may be under way.
inline constexpr Occasions recovery_ack = 1U << 5U;
inline constexpr Occasions recovery = congestion | recovery_ack;
inline constexpr Occasions notable = notable_send | ack | congestion;
inline constexpr Occasions any = plain_send | notable;
inline constexpr Occasions every = any | other;
}  // namespace occasion

// How close a run came to breaking a bound, which is 1 at the bound itself, and when.
struct Approach {
  double nearness = 0;
  Circumstances circumstances = 0;
};

// A monitor of any type, running on concrete events.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  virtual void reset() = 0;
  virtual Outcome<> observe(const Scene& scene) = 0;
  // A sentence on why the event just observed is a violation.
  [[nodiscard]] virtual std::string cause(const Scene& scene) const = 0;
  // Whether the controller owes a response that more calm rounds would show.
  [[nodiscard]] virtual bool is_waiting(const Scene& scene) const = 0;
  // For a bound in rounds: the least with which the run so far would pass. Otherwise 0.
  [[nodiscard]] virtual std::int64_t rounds_needed() const = 0;
  // The closest so far, if the watcher has a `nearness` after each event.
  [[nodiscard]] virtual Approach approach() const = 0;
};

// Runs a copyable `Watcher`, which has `Monitor`'s `observe` and `cause` and may have the rest.
template <class Watcher>
class MonitorOf final : public Monitor {
 public:
  static std::unique_ptr<Monitor> make() { return std::make_unique<MonitorOf>(); }

  void reset() override {
    watcher_ = {};
    approach_ = {};
  }

  Outcome<> observe(const Scene& scene) override {
    const Outcome<> outcome = watcher_.observe(scene);
    if constexpr (requires { watcher_.nearness(); }) {
      if (outcome.premise && watcher_.nearness() > approach_.nearness) {
        approach_ = {watcher_.nearness(), scene.tracker.circumstances()};
      }
    }
    return outcome;
  }

  [[nodiscard]] Approach approach() const override { return approach_; }
  [[nodiscard]] std::string cause(const Scene& scene) const override {
    return watcher_.cause(scene);
  }

  [[nodiscard]] bool is_waiting(const Scene& scene) const override {
    if constexpr (requires { watcher_.is_waiting(scene); }) {
      return watcher_.is_waiting(scene);
    } else {
      return false;
    }
  }

  [[nodiscard]] std::int64_t rounds_needed() const override {
    if constexpr (requires { watcher_.rounds_needed; }) {
      return watcher_.rounds_needed;
    } else {
      return 0;
    }
  }

 private:
  Watcher watcher_;
  Approach approach_;
};

// `value` after `transition`. A monitor with no memory has no `after`.
template <class Value, Numbers N>
[[nodiscard]] constexpr Value monitor_after(const Value& value, const Parameters& parameters,
                                            const Transition<N>& transition) {
  if constexpr (requires { value.after(parameters, transition); }) {
    return value.after(parameters, transition);
  } else {
    return value;
  }
}

// Runs a monitor value that is written over `Numbers`, and adds nothing to its judgement: search
// judges what the solver proves. `describe` words its violations.
template <class Value, auto describe, Occasions wanted>
struct Provable {
  static constexpr Occasions occasions = wanted;
  static constexpr bool is_bound_in_rounds = requires { &Value::rounds_needed; };

  Outcome<> observe(const Scene& scene) {
    value = monitor_after(value, scene.parameters, scene.transition);
    const Outcome<> outcome = value.judge(scene.parameters, scene.transition);
    if constexpr (is_bound_in_rounds) {
      if (outcome.premise) {
        rounds_needed =
            std::max(rounds_needed, value.rounds_needed(scene.parameters, scene.transition));
      }
    }
    return outcome;
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return describe(value, scene.parameters, scene.transition);
  }

  [[nodiscard]] bool is_waiting(const Scene& scene) const
    requires requires { &Value::is_waiting; }
  {
    return value.is_waiting(scene.parameters, scene.transition);
  }

  Value value;
  std::int64_t rounds_needed = 0;
};

}  // namespace cubicheck
