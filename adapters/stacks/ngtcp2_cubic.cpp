// ngtcp2's CUBIC, for `--controller-lib`. It makes the calls of ngtcp2's connection, in its order.
#include <span>
#include <unordered_map>

#include "adapters/cubicheck_controller.h"
#include "adapters/stacks/ngtcp2_private.hpp"

namespace ngtcp2 {
namespace {

class Cubic {
 public:
  explicit Cubic(const cubicheck_connection& connection) {
    stat_.max_tx_udp_payload_size = static_cast<std::size_t>(connection.mss);
    stat_.cwnd = static_cast<std::uint64_t>(connection.initial_window);
    stat_.ssthresh = stat_.congestion_recovery_start_ts = last_sent() = UINT64_MAX;
    stat_.min_rtt = UINT64_MAX;
    stat_.smoothed_rtt = NGTCP2_DEFAULT_INITIAL_RTT;
    ngtcp2_rst_init(&sampler_);
    ngtcp2_cc_cubic_cc_init(&cc_, &silent_log_, ngtcp2_mem_default());
  }
  Cubic(const Cubic&) = delete;
  Cubic& operator=(const Cubic&) = delete;
  ~Cubic() { ngtcp2_cc_cubic_cc_free(&cc_, ngtcp2_mem_default()); }

  void on(const cubicheck_event& event) {
    const std::span packets{event.packets, event.packet_count};
    const Time now = instant(event.now);
    switch (event.kind) {
      case CUBICHECK_SEND:
        on_send(packet_of(packets[0]));
        break;
      case CUBICHECK_FRAME:
        on_frame(event, now);
        break;
      case CUBICHECK_LOSS:
        on_lost(packets, now);
        break;
      case CUBICHECK_LATE_ACK:
        if (lost_packets_ -= packets.size(); lost_packets_ == 0) {
          ngtcp2_cc_cubic_cc_on_spurious_congestion(&cc_, &stat_, now);
        }
        break;
      default:
        break;
    }
    stat_.bytes_in_flight = static_cast<std::uint64_t>(event.bytes_in_flight);
  }

  void observe(cubicheck_state& state) const {
    state.cwnd = static_cast<std::int64_t>(stat_.cwnd);
    if (stat_.ssthresh != UINT64_MAX) {
      state.ssthresh = static_cast<std::int64_t>(stat_.ssthresh);
    }
    if (const Time start = stat_.congestion_recovery_start_ts; start != UINT64_MAX) {
      state.recovery_start = static_cast<std::int64_t>((start - clock_origin) / duration(1));
    }
  }

 private:
  Time& last_sent() { return stat_.last_tx_pkt_ts[NGTCP2_PKTNS_ID_APPLICATION]; }

  void on_send(const Packet& packet) {
    if (flight_.empty()) {
      ngtcp2_cc_cubic_cc_event(&cc_, &stat_, transmission_starts, packet.sent_at);
    }
    SentPacket& sent = flight_[packet.number] = {.sent_at = packet.sent_at, .bytes = packet.bytes};
    ngtcp2_rst_on_pkt_sent(&sampler_, &sent, &stat_);
    last_sent() = packet.sent_at;
    ngtcp2_cc_cubic_cc_on_pkt_sent(&cc_, &stat_, &packet);
  }

  void on_lost(std::span<const cubicheck_packet> packets, Time now) {
    for (const cubicheck_packet& packet : packets) {
      flight_.erase(packet.number);
    }
    lost_packets_ += packets.size();
    if (!packets.empty()) {
      ngtcp2_cc_cubic_cc_congestion_event(&cc_, &stat_, instant(packets.back().sent_at), now);
    }
  }

  void on_frame(const cubicheck_event& frame, Time now) {
    stat_.latest_rtt = duration(frame.latest_rtt);
    stat_.min_rtt = duration(frame.min_rtt);
    stat_.smoothed_rtt = duration(frame.smoothed_rtt);
    ngtcp2_cc_cubic_cc_new_rtt_sample(&cc_, &stat_, now);
    const std::span packets{frame.packets, frame.packet_count};
    SentPacket sent{};
    for (const cubicheck_packet& acked : packets) {
      sent = flight_.extract(acked.number).mapped();
      ngtcp2_rst_update_rate_sample(&sampler_, &sent, now);
      const Packet packet = packet_of(acked);
      ngtcp2_cc_cubic_cc_on_pkt_acked(&cc_, &stat_, &packet, now);
    }
    if (frame.marked != 0) {
      ngtcp2_cc_cubic_cc_congestion_event(&cc_, &stat_, sent.sent_at, now);
    }
    ngtcp2_rst_on_ack_recv(&sampler_, &stat_, sent.delivered_before);
    on_lost({frame.lost, frame.lost_count}, now);
    if (frame.persistent_congestion != 0) {
      ngtcp2_cc_cubic_cc_on_persistent_congestion(&cc_, &stat_, now);
    }
    // CUBIC caps its window by the delivery rate, and reads nothing of the ACK itself.
    static constexpr Opaque ack;
    ngtcp2_cc_cubic_cc_on_ack_recv(&cc_, &stat_, &ack, now);
  }

  Opaque cc_;
  Opaque sampler_;
  Opaque silent_log_;
  Stat stat_{};
  // What ngtcp2's own sampler wrote into each packet.
  std::unordered_map<std::int64_t, SentPacket> flight_;
  std::size_t lost_packets_ = 0;
};

}  // namespace
}  // namespace ngtcp2

const cubicheck_controller* cubicheck_get_controller() {
  static constexpr cubicheck_controller controller = ngtcp2::table_of<ngtcp2::Cubic>(
      CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START | CUBICHECK_TAKES_ECN |
      CUBICHECK_TAKES_PERSISTENT_CONGESTION | CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_LATE_ACK |
      CUBICHECK_TAKES_CLOCK);
  return &controller;
}
