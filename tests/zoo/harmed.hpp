#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "model/controller.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::test {

enum class Harm : std::uint8_t { stall, one_byte, thousandfold, deaf };

// What a harm follows: an event of one kind, or else a circumstance.
struct Trigger {
  std::optional<EventKind> kind;
  Circumstances circumstance = 0;
};

// A sound controller, to which one gross harm comes a little after its trigger.
class Harmed final : public Controller {
 public:
  Harmed(std::unique_ptr<Controller> sound, const Parameters& design, Trigger trigger, Harm harm)
      : sound_(std::move(sound)),
        monitors_({.parameters = design}, MonitorSet::Calm::never),
        trigger_(trigger),
        harm_(harm) {}

  // Some circumstances are about the path.
  void cross(const Bottleneck& bottleneck) { monitors_.cross(bottleneck); }

  const Observation<>& start(const Connection<>& connection) override {
    events_to_go_.reset();
    seen_ = sound_->start(connection);
    monitors_.start(connection, seen_, features());
    mss_ = connection.mss;
    return seen_;
  }

  const Observation<>& on(const Event& event) override {
    // A frame is harmed as a whole.
    if (events_to_go_ > 0 && !is_within_frame_) {
      --*events_to_go_;
    }
    is_within_frame_ = event.precedes_its_ack();
    if (events_to_go_ == 0) {
      return harmed(event);
    }
    seen_ = sound_->on(event);
    if (!events_to_go_) {
      monitors_.observe(event, seen_);
      const bool is_due = trigger_.kind ? event.kind == trigger_.kind
                                        : (monitors_.circumstances() & trigger_.circumstance) != 0;
      events_to_go_ = is_due ? std::optional{delay_events} : std::nullopt;
    }
    return seen_;
  }

  // A second connection would not be harmed alike.
  [[nodiscard]] Features features() const override {
    return sound_->features() & ~(feature::connections | feature::variables);
  }

 private:
  // So that no property of the trigger's own event can see it.
  static constexpr int delay_events = 3;

  const Observation<>& harmed(const Event& event) {
    const Effect effect = about(event.kind).effect;
    const bool is_congestion = effect == Effect::reduction || effect == Effect::collapse;
    if (harm_ == Harm::deaf && is_congestion) {
      return seen_;
    }
    const Bytes before = seen_.cwnd;
    seen_ = sound_->on(event);
    if (harm_ == Harm::stall) {
      // A rate-based window need not grow, so its stall is at BBR's floor.
      const bool is_rate_based = monitors_.criteria().parameters.is_rate_based();
      seen_.cwnd = std::min(seen_.cwnd, is_rate_based ? mss_ * 4 : before);
    } else if (harm_ == Harm::one_byte) {
      seen_.cwnd = 1_bytes;
    } else if (harm_ == Harm::thousandfold) {
      seen_.cwnd = seen_.cwnd * 1'000;
    }
    return seen_;
  }

  std::unique_ptr<Controller> sound_;
  MonitorSet monitors_;
  Trigger trigger_;
  Harm harm_;
  Observation<> seen_;
  Bytes mss_;
  std::optional<int> events_to_go_;
  bool is_within_frame_ = false;
};

}  // namespace cubicheck::test
