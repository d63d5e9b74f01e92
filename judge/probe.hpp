#pragma once

#include <cstddef>
#include <vector>

#include "model/controller.hpp"
#include "network/flight.hpp"

namespace cubicheck::judge {

// One connection, driven by a script rather than a schedule. It sends full packets only, as TCP
// does, so the last may pass the window. Windows are in packets.
class Probe {
 public:
  Probe(Controller& controller, const Connection<>& connection, Time rtt);

  [[nodiscard]] double window() const;
  // Infinite while none is shown.
  [[nodiscard]] double threshold() const;
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] std::size_t flight() const { return flight_.size(); }
  // False once the controller has had more events than any probe needs. They then stop.
  [[nodiscard]] bool is_running() const;

  void set_rtt(Time rtt) { rtt_ = rtt; }
  void wait(Time time) { now_ += time; }
  void send(std::size_t packets);
  // One packet, too small to earn any growth.
  void send_byte();
  // Sends what the window or `can_send` allows, `spacing` apart.
  void fill(Time spacing = {});

  // One ACK. It declares the `lost` oldest packets lost, passes over the next `held`, and covers
  // the next `acked`, an RTT after the newest of them left.
  struct Ack {
    std::size_t lost = 0;
    std::size_t held = 0;
    std::size_t acked = 1;
    bool is_persistent = false;
  };
  void ack(const Ack& ack);
  // The newest of the packets that the latest loss declared arrives after all.
  void ack_late();
  // One packet that never counts as in flight is sent, and lost an RTT later.
  void lose_uncounted();
  void drain() { ack({.acked = flight()}); }

  // One window's worth of ACKs, each of `group` packets at most. The flight never empties.
  void round(std::size_t group = 1, Time spacing = {});
  // Slow start, until the window is `packets` or grows too slowly.
  void ramp_to(double packets);

  struct Recovered {
    // Before the loss, after its frame, and after the ACK that ends recovery.
    double before = 0;
    double at_once = 0;
    double at_end = 0;
    // A later ACK lowered the window.
    bool sinks = false;
    // The flight before the loss, and the packets sent by the time that half of it was answered.
    double flight = 0;
    double sent_by_half = 0;
  };
  // `ack`, and then single ACKs of a full window until recovery has surely ended.
  Recovered lose(const Ack& ack);

 private:
  void deliver(const Event& event);

  Controller& controller_;
  Flight flight_;
  std::vector<PacketNumber> acked_;
  std::vector<PacketNumber> lost_;
  Bytes mss_;
  Observation<> seen_;
  Time rtt_;
  Time min_rtt_ = max_time;
  Time now_;
  Time newest_acked_;
  PacketNumber next_number_ = 0;
  std::size_t events_ = 0;
};

// The coarsest clock that counts as a design.
inline constexpr Time longest_tick = 10_ms;

}  // namespace cubicheck::judge
