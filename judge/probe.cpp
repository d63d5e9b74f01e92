#include "judge/probe.hpp"

#include <algorithm>

#include "properties/usage.hpp"

namespace cubicheck::judge {
namespace {

// Enough to fill the largest maximum that is looked for, and to see it hold for four rounds.
constexpr std::size_t max_probe_events = 12'000;

}  // namespace

// The clock starts past 0, which some stacks take for "never".
Probe::Probe(Controller& controller, const Connection<>& connection, Time rtt)
    : controller_(controller),
      mss_(connection.mss),
      cwnd_(controller.start(connection).cwnd),
      rtt_(rtt),
      now_(longest_tick * 2) {}

double Probe::window() const { return real_bytes(cwnd_) / real_bytes(mss_); }

bool Probe::is_running() const { return events_ < max_probe_events; }

void Probe::deliver(const Event& event) {
  ++events_;
  cwnd_ = controller_.on(event).cwnd;
}

void Probe::send(std::size_t packets) {
  for (std::size_t i = 0; i < packets && is_running(); ++i) {
    deliver(flight_.send(now_, next_number_++, mss_));
  }
}

void Probe::send_byte() {
  if (is_running()) {
    deliver(flight_.send(now_, next_number_++, 1_bytes));
  }
}

void Probe::fill(Time spacing) {
  while ((flight_.bytes() < cwnd_ || flight() == 0) && is_running()) {
    wait(spacing);
    send(1);
  }
}

void Probe::ack(const Ack& ack) {
  if (flight() == 0 || !is_running()) {
    return;
  }
  const std::size_t lost = std::min(ack.lost, flight() - 1);
  flight_.oldest(std::min(lost + ack.held, flight() - 1), std::max<std::size_t>(ack.acked, 1),
                 acked_);
  newest_acked_ = flight_.find(acked_.back())->sent_at;
  now_ = std::max(now_, newest_acked_ + rtt_);
  if (lost > 0) {
    flight_.oldest(0, lost, lost_);
    deliver(flight_.lose(now_, lost_, false));
    if (ack.is_persistent) {
      deliver(flight_.persistent_congestion(now_));
    }
  }
  min_rtt_ = std::min(min_rtt_, now_ - newest_acked_);
  deliver(flight_.ack(now_, acked_, now_ - newest_acked_, min_rtt_));
}

void Probe::round(std::size_t group, Time spacing) {
  fill();
  for (std::size_t left = flight(); left > 0 && is_running(); fill()) {
    const std::size_t acked = std::clamp<std::size_t>(flight() - 1, 1, std::min(left, group));
    ack({.acked = acked});
    wait(spacing);
    left -= acked;
  }
}

void Probe::ramp_to(double packets) {
  // RFC 5681 §3.1 adds a packet an ACK, and no slow start adds less.
  for (int acks = 0; window() < packets && acks < packets; ++acks) {
    fill();
    ack({.acked = 2});
  }
}

Probe::Recovered Probe::lose(const Ack& ack) {
  Recovered recovered{.before = window()};
  this->ack(ack);
  recovered.at_once = window();
  const Time fresh_from = now_ + longest_tick * 2;
  wait(longest_tick * 2);
  while (newest_acked_ < fresh_from && is_running()) {
    fill();
    const double before = window();
    this->ack({});
    recovered.sinks |= window() < before;
  }
  recovered.at_end = window();
  return recovered;
}

}  // namespace cubicheck::judge
