#pragma once

#include <cubicheck/model/controller.hpp>

#include <algorithm>

// RFC 9002 NewReno. In your project, this class passes each event on to the real controller.
class NewReno final : public cubicheck::Controller {
 public:
  using Bytes = cubicheck::Bytes;
  using Kind = cubicheck::EventKind;
  using Observation = cubicheck::Observation<>;

  const Observation& start(const cubicheck::Connection<>& connection) override {
    mss_ = connection.mss;
    acked_ = {};
    return state_ = {.cwnd = connection.initial_window};
  }

  const Observation& on(const cubicheck::Event& event) override {
    if (event.kind == Kind::loss) {
      on_loss(event.now, event.packets.back());
      return state_;
    }
    if (event.kind == Kind::ack && is_cwnd_limited_) {
      for (const cubicheck::Packet& packet : event.packets) {
        on_acked(packet);
      }
    }
    is_cwnd_limited_ = event.bytes_in_flight + mss_ > state_.cwnd;
    return state_;
  }

  [[nodiscard]] cubicheck::Features features() const override {
    return cubicheck::feature::ssthresh | cubicheck::feature::recovery_start;
  }

 private:
  [[nodiscard]] bool is_in_recovery(const cubicheck::Packet& packet) const {
    return state_.recovery_start.is_set && packet.sent_at <= state_.recovery_start.value;
  }

  void on_loss(cubicheck::Time now, const cubicheck::Packet& newest) {
    if (!is_in_recovery(newest)) {
      state_.cwnd = std::max(state_.cwnd / 2, mss_ * 2);
      state_.ssthresh = {true, state_.cwnd};
      state_.recovery_start = {true, now};
      acked_ = {};
    }
  }

  void on_acked(const cubicheck::Packet& packet) {
    if (is_in_recovery(packet)) {
      return;
    }
    if (!state_.ssthresh.is_set) {
      state_.cwnd += packet.bytes;
      return;
    }
    acked_ += packet.bytes;
    if (acked_ >= state_.cwnd) {
      acked_ -= state_.cwnd;
      state_.cwnd += mss_;
    }
  }

  Observation state_;
  Bytes mss_;
  Bytes acked_;
  bool is_cwnd_limited_ = false;
};
