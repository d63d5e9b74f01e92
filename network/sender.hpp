#pragma once

#include <cstdint>
#include <vector>

#include "model/controller.hpp"
#include "network/flight.hpp"
#include "network/history.hpp"
#include "network/pacer.hpp"
#include "network/schedule.hpp"

namespace cubicheck {

// Hears each event of a run and what the controller showed after it.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  virtual void on_start(const Connection<>& /*connection*/, const Observation<>& /*seen*/) {}
  // False ends the run.
  virtual bool on_event(const Event& event, const Observation<>& seen) = 0;
  // Whether the calm at the end of a schedule should go on.
  [[nodiscard]] virtual bool is_waiting() const { return false; }
};

// The closed loop: a sender that obeys the controller's window and rate, in a schedule's world.
class Sender {
 public:
  Sender(Controller& controller, Listener& listener)
      : controller_(controller), listener_(listener) {}

  // A whole run. The calm lasts for `max_calm_events` at most.
  void run(const Schedule& schedule, std::int64_t max_calm_events);

  // A run of recorded events, whatever the window allows. Throws InputError at one that the
  // controller does not take and that cannot be left out.
  void replay(const Connection<>& connection, const History& recorded);

  // These carry on from where either ended.
  void play(const Step& step);

  void stop_after(std::int64_t more_events) { last_event_ = events_ + more_events; }
  [[nodiscard]] bool is_running() const { return !ended_ && events_ < last_event_; }
  [[nodiscard]] Time now() const { return now_; }

 private:
  void start(Connection<> connection);
  [[nodiscard]] Bytes room() const { return room_in(*seen_, flight_.bytes()); }
  [[nodiscard]] bool go_dark(const Step& step);
  void send(const Step& step);
  void acknowledge(const Step& step, bool ends_outage = false);
  void expire(const Step& step);
  void emit(const Event& event) { is_of_version_2_ ? emit_with_state(event) : deliver(event); }
  void deliver(const Event& event);

  // For controllers of version 2, in sender_extra_events.cpp.
  [[nodiscard]] bool may(EventKind kind) const { return takes(features_, kind) && is_running(); }
  void before_sends(const Step& step);
  void before_ack(const Step& step);
  void time_out(const Step& step);
  void discard(std::int64_t packets);
  void settle_others(std::int64_t missing);
  void spare_probe();
  void acknowledge_late(const Step& step);
  void emit_with_state(Event event);

  Controller& controller_;
  Listener& listener_;
  Flight flight_;
  network::Pacer pacer_;
  std::vector<PacketNumber> acked_;
  std::vector<PacketNumber> lost_;
  Bytes mss_;
  Features features_ = 0;
  const Observation<>* seen_ = nullptr;

  Time now_;
  Time earliest_ack_;
  Time min_rtt_;
  Time max_rtt_;
  PacketNumber next_number_ = 0;
  PacketNumber largest_acked_ = -1;
  std::int64_t events_ = 0;
  std::int64_t last_event_ = 0;
  bool ended_ = false;
  bool is_of_version_2_ = false;
  // The application has left room in the window unused: since the latest event, and at its latest
  // turn.
  bool has_run_out_ = false;
  bool was_dry_ = false;
  Time ack_delay_;
  std::int64_t discards_ = 0;
};

// RFC 9002 §6.1.1.
inline constexpr PacketNumber packet_threshold = 3;

// RFC 9002 §6.1.2: how long after its sending a timer may declare a packet lost.
template <Numbers N = Concrete>
[[nodiscard]] constexpr typename N::Time loss_delay(const typename N::Time& rtt) {
  return N::max(rtt * 9 / 8, typename N::Time{1'000});
}

}  // namespace cubicheck
