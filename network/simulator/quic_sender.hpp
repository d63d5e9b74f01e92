#pragma once

#include <deque>
#include <vector>

#include "network/sender.hpp"
#include "network/simulator/rate_reduction.hpp"
#include "network/simulator/receiver.hpp"
#include "network/simulator/rtt_estimator.hpp"
#include "network/simulator/stream.hpp"

namespace cubicheck {

struct DataPacket {
  PacketNumber number = 0;
  Payload payload;
};

// RFC 9002's loss recovery around a controller, after a handshake that measured the path's RTT.
class QuicSender {
 public:
  // A controller that paces gets `seed`, unless the scenario has its own.
  QuicSender(const Scenario& scenario, std::uint32_t seed, Controller& controller,
             Listener& listener);

  // The earliest time of each, which may have passed. `max_time` if there is none.
  [[nodiscard]] Time send_due() const;
  [[nodiscard]] Time timer_due() const;
  // Whether the latest send left both room and data for another.
  [[nodiscard]] bool is_in_burst() const { return in_burst_; }
  [[nodiscard]] bool is_running() const { return is_running_; }

  DataPacket send(Time now);
  // For the count of needed bytes only: the path dropped the packet just sent.
  void note_dropped(const DataPacket& packet) { undelivered_.back() = packet.payload.needed; }
  // `numbers` are what `frame` newly covers, and are used up.
  void on_ack(Time now, const AckFrame& frame, std::vector<PacketNumber>& numbers);
  void on_timer(Time now);

 private:
  [[nodiscard]] Bytes room() const;
  [[nodiscard]] Payload copy_of_oldest();
  [[nodiscard]] Bytes& undelivered(PacketNumber number);
  void detect_losses(Time now, const std::vector<PacketNumber>& being_acked, bool by_timer);
  [[nodiscard]] bool is_persistent(const Event& loss) const;
  void acknowledge_late(Time now, const std::vector<PacketNumber>& numbers);
  void emit(Event&& event);

  Scenario::Sending options_;
  Controller& controller_;
  Listener& listener_;
  Stream stream_;
  RttEstimator rtt_;
  RateReduction reduction_;
  network::Pacer pacer_;
  Flight flight_;
  // For each packet from `oldest_` on, the needed bytes that the path dropped with it.
  std::deque<Bytes> undelivered_;
  std::vector<PacketNumber> lost_;
  const Observation<>* seen_ = nullptr;
  Features features_ = 0;
  PacketNumber oldest_ = 0;
  PacketNumber next_number_ = 0;
  PacketNumber largest_acked_ = -1;
  Time last_sent_;
  Time earliest_send_;
  Time loss_time_ = max_time;
  std::int64_t backoff_ = 1;
  int probes_due_ = 0;
  bool in_burst_ = false;
  // The latest event left room in the window, and nothing to fill it with.
  bool has_run_out_ = false;
  bool is_running_ = true;
};

}  // namespace cubicheck
