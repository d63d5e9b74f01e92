#include "smt/waypoints.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <tuple>

#include "network/schedule_bytes.hpp"
#include "network/sender.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::smt {
namespace {

constexpr int sampled_runs = 1'500;
constexpr std::int64_t sampled_events = 250;

// States of one kind take the same branches of the controller at the next few events.
auto kind_of(const World<Concrete>& world, int mode) {
  const Observation<>& seen = world.settled.seen;
  return std::tuple{seen.cwnd <= world.connection.minimum_window(),
                    seen.cwnd <= world.connection.mss * 4,
                    seen.recovery_start.is_set,
                    seen.recovery_start.value < world.settled.now,
                    seen.origin_from_hystart,
                    mode};
}

class StateSampler final : public Listener {
 public:
  StateSampler(Subject& subject, const Criteria& criteria)
      : subject_(subject), monitors_(criteria) {}

  void on_start(const Connection<>& connection, const Observation<>& seen) override {
    monitors_.start(connection, seen, subject_.controller().features());
    here_.world = initial_world(connection, seen);
    here_.history.clear();
  }

  bool on_event(const Event& event, const Observation<>& seen) override {
    monitors_.observe(event, seen);
    here_.history.append(event, seen);
    for_each_move(event, [&](const Move<Concrete>& move) {
      here_.world = successor(monitors_.criteria().parameters, here_.world, move, seen).world;
    });
    if (here_.world.settled.is_idle()) {
      Waypoint& known = nearest_[kind_of(here_.world, subject_.controller_mode())];
      if (known.history.empty() || cost(here_) < cost(known)) {
        known = {here_.world, here_.history, subject_.controller_memory()};
      }
    }
    return true;
  }

  void end_run() {
    for (std::size_t i = 0; const RunResult& result : monitors_.findings()) {
      const std::string_view name = monitors_.criteria().properties[i++].name;
      if (result.premise_met) {
        survey_.premises_met.insert(name);
      }
    }
  }

  Survey finish() {
    for (const auto& [kind, waypoint] : nearest_) {
      survey_.waypoints.push_back(waypoint);
    }
    return survey_;
  }

 private:
  // Some properties excuse a run in which a timer has fired.
  static std::pair<bool, std::size_t> cost(const Waypoint& waypoint) {
    return {waypoint.world.monitors.boundary.timer_has_fired, waypoint.history.size()};
  }

  Subject& subject_;
  MonitorSet monitors_;
  Waypoint here_;
  std::map<decltype(kind_of({}, {})), Waypoint> nearest_;
  Survey survey_;
};

}  // namespace

Waypoint first_waypoint(Subject& subject) {
  const Connection<> connection;
  const Observation<> seen = subject.controller().start(connection);
  return {initial_world(connection, seen), {}, subject.controller_memory()};
}

Survey survey(Subject& subject, const Criteria& criteria) {
  StateSampler sampler{subject, criteria};
  Sender sender{subject.controller(), sampler};
  std::mt19937 random;
  std::array<std::uint8_t, 128> bytes{};
  for (int run = 0; run < sampled_runs; ++run) {
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<std::uint8_t>(random()); });
    Schedule schedule = decode_schedule(bytes);
    schedule.max_events = sampled_events;
    for (Step& step : schedule.steps) {
      step.outage = step.marked = 0;
    }
    sender.run(schedule, 0);
    sampler.end_run();
  }
  return sampler.finish();
}

}  // namespace cubicheck::smt
