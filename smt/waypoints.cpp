#include "smt/waypoints.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <tuple>

#include "network/schedule_bytes.hpp"
#include "network/sender.hpp"

namespace cubicheck::smt {
namespace {

constexpr int sampled_runs = 1'500;
constexpr std::int64_t sampled_events = 250;

// States of one kind take the same branches of the model at the next few events.
auto kind_of(const Variant& variant, const World<Concrete>& world) {
  const State<>& model = world.model;
  const Bytes mss = world.connection.mss;
  return std::tuple{model.cwnd <= world.connection.minimum_window(),
                    model.cwnd <= mss * 4,
                    model.recovery_start.is_set,
                    model.recovery_start.value < world.settled.now,
                    model.hystart.css_start.is_set,
                    cubic::looks_spurious(Config<>{variant, world.connection}, model)};
}

class StateSampler final : public Listener {
 public:
  StateSampler(const Variant& variant, const Parameters& parameters)
      : variant_(variant), parameters_(parameters) {}

  void on_start(const Connection<>& connection, const Observation<>& /*seen*/) override {
    here_.world = initial_world(variant_, connection);
    here_.history.clear();
  }

  bool on_event(const Event& event, const Observation<>& seen) override {
    here_.history.append(event, seen);
    for_each_move(event, [&](const Move<Concrete>& move) {
      const Successor<Concrete> next = successor(variant_, parameters_, here_.world, move);
      here_.world = next.world;
      next.world.monitors.for_each([&](const auto& monitor) {
        if (!move.ack_goes_on && monitor.judge(parameters_, next.transition).premise) {
          survey_.premises_met.insert(monitor.name);
        }
      });
    });
    if (here_.world.settled.is_idle()) {
      Waypoint& known = nearest_[kind_of(variant_, here_.world)];
      if (known.history.empty() || cost(here_) < cost(known)) {
        known = here_;
      }
    }
    return true;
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

  const Variant& variant_;
  const Parameters& parameters_;
  Waypoint here_;
  std::map<decltype(kind_of({}, {})), Waypoint> nearest_;
  Survey survey_;
};

}  // namespace

Survey survey(const Variant& variant, const Parameters& parameters) {
  ModelController<> controller{variant};
  StateSampler sampler{variant, parameters};
  Sender sender{controller, sampler};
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
  }
  return sampler.finish();
}

}  // namespace cubicheck::smt
