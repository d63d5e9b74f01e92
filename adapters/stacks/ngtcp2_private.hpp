#pragma once

#include <ngtcp2/ngtcp2.h>

#include <array>
#include <cstdint>

#include "adapters/cubicheck_controller.h"

// ngtcp2 installs no header for its controller or its rate sampler. These are the signatures and
// layouts of one version, with only the members that the adapter touches named.
static_assert(NGTCP2_VERSION_NUM == 0x000c01, "check these declarations against this ngtcp2");

namespace ngtcp2 {

// Zeroed room, with plenty to spare, for a structure that only ngtcp2 looks into.
struct Opaque {
  std::array<std::uint64_t, 64> words{};
};

// ngtcp2_cc_pkt
struct Packet {
  std::int64_t number;
  std::size_t bytes;
  ngtcp2_pktns_id space;
  ngtcp2_tstamp sent_at;
  std::array<std::uint64_t, 3> for_bbr;
};

// ngtcp2_rtb_entry
struct SentPacket {
  std::array<std::uint64_t, 4> links_and_header;
  ngtcp2_tstamp sent_at;
  ngtcp2_tstamp lost_at;
  std::size_t bytes;
  std::uint64_t delivered_before;
  std::array<std::uint64_t, 6> rest;
};

inline constexpr int transmission_starts = 0;

using Stat = ngtcp2_conn_stat;
using Time = ngtcp2_tstamp;

extern "C" {
int ngtcp2_cc_cubic_cc_init(Opaque* cc, Opaque* log, const ngtcp2_mem*);
void ngtcp2_cc_cubic_cc_free(Opaque* cc, const ngtcp2_mem*);
void ngtcp2_cc_cubic_cc_event(Opaque* cc, Stat*, int event, Time now);
void ngtcp2_cc_cubic_cc_on_pkt_sent(Opaque* cc, Stat*, const Packet*);
void ngtcp2_cc_cubic_cc_new_rtt_sample(Opaque* cc, Stat*, Time now);
void ngtcp2_cc_cubic_cc_on_pkt_acked(Opaque* cc, Stat*, const Packet*, Time now);
void ngtcp2_cc_cubic_cc_on_ack_recv(Opaque* cc, Stat*, const Opaque* ack, Time now);
void ngtcp2_cc_cubic_cc_congestion_event(Opaque* cc, Stat*, Time sent_at, Time now);
void ngtcp2_cc_cubic_cc_on_spurious_congestion(Opaque* cc, Stat*, Time now);
void ngtcp2_cc_cubic_cc_on_persistent_congestion(Opaque* cc, Stat*, Time now);

void ngtcp2_rst_init(Opaque* sampler);
void ngtcp2_rst_on_pkt_sent(Opaque* sampler, SentPacket*, const Stat*);
void ngtcp2_rst_update_rate_sample(Opaque* sampler, const SentPacket*, Time now);
int ngtcp2_rst_on_ack_recv(Opaque* sampler, Stat*, std::uint64_t delivered_before);
}

// To the rate sampler, time 0 means "never".
inline constexpr Time clock_origin = NGTCP2_SECONDS;

inline Time duration(std::int64_t micros) {
  return static_cast<Time>(micros) * NGTCP2_MICROSECONDS;
}
inline Time instant(std::int64_t micros) { return clock_origin + duration(micros); }

inline Packet packet_of(const cubicheck_packet& packet) {
  return {packet.number, static_cast<std::size_t>(packet.bytes), NGTCP2_PKTNS_ID_APPLICATION,
          instant(packet.sent_at)};
}

template <class Adapter>
constexpr cubicheck_controller table_of(std::uint32_t features) {
  return {CUBICHECK_ABI_VERSION_2,
          features,
          [](const cubicheck_connection* connection) -> void* { return new Adapter{*connection}; },
          [](void* self, const cubicheck_event* event) { static_cast<Adapter*>(self)->on(*event); },
          [](const void* self, cubicheck_state* state) {
            static_cast<const Adapter*>(self)->observe(*state);
          },
          [](void* self) { delete static_cast<Adapter*>(self); }};
}

}  // namespace ngtcp2
