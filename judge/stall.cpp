#include "judge/stall.hpp"

#include <deque>

#include "judge/recurrence.hpp"
#include "model/quiche/model_controller.hpp"
#include "network/lift.hpp"
#include "network/sender.hpp"

namespace cubicheck {
namespace {

// A user's controller may answer a thousand times more slowly than the model.
constexpr std::int64_t max_model_events = 8'000'000;
constexpr std::int64_t max_other_events = 3'000;
constexpr std::size_t max_events_checked_for_repeats = 50'000;
constexpr std::size_t max_acks_in_a_loop = 8;

class StallWatch final : public Listener {
 public:
  StallWatch(const ModelController<>* model, Bytes minimum) : model_(model), minimum_(minimum) {}

  bool on_event(const Event& event, const Observation<>& seen) override {
    ++events_;
    const bool is_ack = event.kind == EventKind::ack;
    if (is_ack && in_stall_) {
      acked_ += event.bytes();
      stall_.duration = event.now - since_;
    }
    if (is_extending_ && seen.cwnd > minimum_) {
      stall_.ends = true;
      return false;
    }
    if (event.kind == EventKind::loss || seen.cwnd > minimum_ || (is_ack && !was_full_)) {
      in_stall_ = false;
    } else if (!in_stall_ && event.kind == EventKind::send) {
      begin(event.now);
    }
    was_full_ = event.bytes_in_flight >= seen.cwnd || event.blocked;
    if (model_ != nullptr && events_ < max_events_checked_for_repeats) {
      look_for_repeat(event);
    }
    return !(is_extending_ && stall_.lasso);
  }

  void extend() { is_extending_ = true; }
  [[nodiscard]] bool in_stall() const { return in_stall_; }

  [[nodiscard]] Stall stall() const {
    Stall stall = stall_;
    stall.rounds = (acked_.value + minimum_.value - 1) / minimum_.value;
    return stall;
  }

 private:
  struct Mark {
    std::size_t events;
    Time now;
    State<> state;
    Flight flight;
  };

  void begin(Time now) {
    in_stall_ = true;
    stall_ = {.lead_in = events_ - 1};
    since_ = now;
    acked_ = {};
    marks_.clear();
  }

  void look_for_repeat(const Event& event) {
    const State<>& state = model_->state();
    const Config<>& config = model_->config();
    if (event.kind == EventKind::send && flight_.size() == 0 &&
        !rule_commutes_with_time(config.variant, previous_, event.now)) {
      marks_.clear();
    }
    previous_ = state;
    flight_.repeat(event, event.now);
    if (!in_stall_ || event.kind != EventKind::ack || stall_.lasso) {
      return;
    }
    for (const Mark& mark : marks_) {
      const Time period = event.now - mark.now;
      if (period > Time{} && is_shifted_copy(mark.state, state, period) &&
          is_shifted_copy(mark.flight, flight_, period)) {
        stall_.lasso = {mark.events, events_ - mark.events, period};
        return;
      }
    }
    marks_.push_front({events_, event.now, state, flight_});
    marks_.resize(std::min(marks_.size(), max_acks_in_a_loop));
  }

  const ModelController<>* model_;
  Bytes minimum_;
  Stall stall_;
  std::deque<Mark> marks_;
  State<> previous_;
  Flight flight_;
  std::size_t events_ = 0;
  Time since_;
  Bytes acked_;
  bool in_stall_ = false;
  bool was_full_ = false;
  bool is_extending_ = false;
};

}  // namespace

std::optional<Stall> follow_stall(Controller& controller, const Trace& trace, std::size_t events,
                                  const Parameters& parameters) {
  const auto* model = dynamic_cast<const ModelController<>*>(&controller);
  StallWatch watch{model, trace.connection.mss * parameters.minimum_packets};
  Sender sender{controller, watch};
  History history = trace.history;
  history.truncate(events);
  sender.replay(trace.connection, history);
  if (!watch.in_stall()) {
    return {};
  }
  watch.extend();
  Step round = last_turn(history);
  round.repeat = model != nullptr ? max_model_events : max_other_events;
  sender.stop_after(round.repeat);
  sender.play(round);
  return watch.stall();
}

}  // namespace cubicheck
