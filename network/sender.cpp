#include "network/sender.hpp"

#include <algorithm>

namespace cubicheck {

void Sender::run(const Schedule& schedule, std::int64_t max_calm_events) {
  start(schedule.connection);
  stop_after(schedule.max_events);
  for (const Step& step : schedule.steps) {
    play(step);
  }
  stop_after(max_calm_events);
  const Step calm = healed(schedule.calm);
  for (std::int64_t turn = 0; turn < max_calm_events && is_running() && listener_.is_waiting();
       ++turn) {
    play(calm);
  }
}

void Sender::start(const Connection<>& connection) {
  flight_.clear();
  mss_ = connection.mss;
  now_ = earliest_ack_ = max_rtt_ = {};
  min_rtt_ = max_time;
  next_number_ = 0;
  largest_acked_ = -1;
  events_ = 0;
  last_event_ = infinity;
  ended_ = false;
  const Observation<>& seen = controller_.start(connection);
  cwnd_ = seen.cwnd;
  listener_.on_start(connection, seen);
}

void Sender::replay(const Event& recorded) {
  now_ = recorded.now;
  emit(flight_.repeat(recorded, now_));
}

void Sender::play(const Step& step) {
  for (std::int64_t turn = 0; turn < step.repeat && is_running(); ++turn) {
    const std::int64_t events_before = events_;
    if (step.idle > Time{}) {
      acknowledge({.rtt = step.rtt});
      now_ += step.idle;
    }
    send(step);
    acknowledge(step);
    expire(step);
    if (events_ == events_before) {
      return;
    }
  }
}

void Sender::send(const Step& step) {
  const Bytes size = step.size > Bytes{} ? std::min(step.size, mss_) : mss_;
  for (std::int64_t i = 0; i < step.packets && flight_.bytes() < cwnd_ && is_running(); ++i) {
    now_ += i == 0 ? step.delay : step.spacing;
    emit(flight_.send(now_, next_number_, std::min(size, cwnd_ - flight_.bytes())));
  }
}

void Sender::acknowledge(const Step& step) {
  if (step.acked == 0 || flight_.size() == 0 || !is_running()) {
    return;
  }
  // Only the ACK of a later packet can declare a loss, so one is always left for it.
  const auto lost = std::min(static_cast<std::size_t>(step.lost), flight_.size() - 1);
  const auto held = std::min(static_cast<std::size_t>(step.held), flight_.size() - 1 - lost);
  flight_.oldest(lost + held, static_cast<std::size_t>(step.acked), acked_);
  const Time sent_at = flight_.find(acked_.back())->sent_at;
  now_ = std::max({now_, earliest_ack_, sent_at + std::max(step.rtt, 1_us)});

  if (lost > 0) {
    flight_.oldest(0, lost, lost_);
    emit(flight_.lose(now_, lost_, false));
  }
  const Time latest_rtt = now_ - sent_at;
  emit(flight_.ack(now_, acked_, latest_rtt, std::min(min_rtt_, latest_rtt)));
}

void Sender::expire(const Step& step) {
  if (step.expired == 0 || !is_running()) {
    return;
  }
  flight_.oldest(0, static_cast<std::size_t>(step.expired), lost_);
  std::erase_if(lost_, [&](PacketNumber number) { return number > largest_acked_; });
  if (lost_.empty()) {
    return;
  }
  const Time deadline = flight_.find(lost_.front())->sent_at + loss_delay(max_rtt_);
  if (deadline >= now_) {
    now_ = std::min(now_ + step.timer, deadline);
    emit(flight_.lose(now_, lost_, true));
  }
}

void Sender::emit(const Event& event) {
  if (ended_ || event.now > max_time) {
    ended_ = true;
    return;
  }
  if (event.kind == EventKind::send) {
    next_number_ = event.packets[0].number + 1;
  } else if (event.kind == EventKind::ack) {
    largest_acked_ = std::max(largest_acked_, event.packets.back().number);
    min_rtt_ = event.min_rtt;
    max_rtt_ = std::max(max_rtt_, event.latest_rtt);
  }
  // In a trace, an ACK at the very time of the loss before it is the ACK that declared it.
  earliest_ack_ = event.by_timer ? event.now + 1_us : Time{};
  ++events_;
  const Observation<>& seen = controller_.on(event);
  cwnd_ = seen.cwnd;
  ended_ = !listener_.on_event(event, seen);
}

}  // namespace cubicheck
