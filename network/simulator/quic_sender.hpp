#pragma once

#include <deque>
#include <vector>

#include "network/persistent_congestion.hpp"
#include "network/send_limits.hpp"
#include "network/sender.hpp"
#include "network/simulator/rate_reduction.hpp"
#include "network/simulator/receiver.hpp"
#include "network/simulator/rtt_estimator.hpp"
#include "network/simulator/stream.hpp"

namespace cubicheck {

struct DataPacket {
  PacketNumber number = 0;
  Payload payload;
  bool is_marked = false;
  // The stage says that the path drops it.
  bool is_doomed = false;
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
  // The start of the next stage that begins with an event.
  [[nodiscard]] Time stage_due() const { return stage_due_; }
  // Whether the latest send left both room and data for another.
  [[nodiscard]] bool is_in_burst() const { return in_burst_; }
  [[nodiscard]] bool is_running() const { return is_running_; }

  DataPacket send(Time now);
  // For the count of needed bytes only: the path dropped the packet just sent.
  void note_dropped(const DataPacket& packet) {
    if (packet.payload.needed > Bytes{}) {
      undelivered_.back() = packet.payload.needed;
    }
  }
  // `numbers` are what `frame` newly covers, and are used up.
  void on_ack(Time now, const AckFrame& frame, std::vector<PacketNumber>& numbers);
  void on_timer(Time now);
  // Makes the events of the stage that is due, and returns that stage.
  const PathStage& begin_stage(Time now);
  [[nodiscard]] bool changes_path(const PathStage& stage) const {
    return stage.path > 0 && takes(features_, EventKind::path);
  }

 private:
  [[nodiscard]] Bytes room() const;
  [[nodiscard]] Payload copy_of_oldest();
  [[nodiscard]] Bytes& undelivered(PacketNumber number);
  DataPacket launch(Time now, EventKind kind, const Payload& payload);
  void find_losses(Time now, const std::vector<PacketNumber>& being_acked);
  void declare_losses(Time now, bool by_timer);
  void emit(Event&& event);

  // For controllers that take the events of version 2, in quic_sender_extra_events.cpp.
  void await_stage();
  void change_path(Time now, Time rtt);
  void discard(Time now, std::int64_t packets);
  [[nodiscard]] bool can_probe_mtu() const;
  DataPacket send_extra(Time now);
  void settle_extras(Time now, const std::vector<PacketNumber>& numbers);
  void acknowledge_among(const network::PacketSet& packets, EventKind kind, Time now,
                         const std::vector<PacketNumber>& numbers);
  void spare_mtu_probe(Time now);
  [[nodiscard]] bool awaits_tcp_timeout() const;
  [[nodiscard]] Time tcp_timeout_due() const;
  void time_out(Time now);

  Scenario::Sending options_;
  Controller& controller_;
  Listener& listener_;
  Stream stream_;
  RttEstimator rtt_;
  RateReduction reduction_;
  network::Pacer pacer_;
  network::SendLimits limits_;
  network::PersistentCongestion persistence_;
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
  Time last_acked_;
  std::int64_t marks_ = 0;
  Time earliest_send_;
  // From when the stream had data, as the latest event left it.
  Time data_from_;
  Time loss_time_ = max_time;
  std::int64_t backoff_ = 1;
  int probes_due_ = 0;
  bool in_burst_ = false;
  bool is_running_ = true;

  // At the next stage that begins with an event, if there is one.
  StageClock stages_;
  Time stage_due_ = max_time;
  std::int64_t uncounted_due_ = 0;
  bool is_mtu_probe_due_ = false;
  bool are_extras_lost_ = false;
  // What has not been heard of the old path by then is lost.
  Time old_path_deadline_;
};

}  // namespace cubicheck
