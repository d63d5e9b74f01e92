/* ngtcp2's CUBIC from its own source, for proofs: scripts/ngtcp2-controller compiles the two
 * together. It makes the calls of ngtcp2_cubic.cpp, but keeps no record of each packet. */

#include <stdlib.h>

#include "cubicheck_controller.h"
#include "ngtcp2_cc.h"
#include "ngtcp2_log.h"
#include "ngtcp2_mem.h"

const char cubicheck_assumption[] =
    "The connection is cubicheck's glue, not ngtcp2's. It orders the calls, and gives the flight "
    "over the RTT as the delivery rate.";

typedef struct {
  ngtcp2_cc cc;
  ngtcp2_conn_stat stat;
} Connection;

void ngtcp2_log_info(ngtcp2_log* log, ngtcp2_log_event event, const char* format, ...) {}

static uint64_t nanoseconds(int64_t micros) { return (uint64_t)micros * NGTCP2_MICROSECONDS; }

static ngtcp2_cc_pkt packet_of(const cubicheck_packet* packet) {
  return (ngtcp2_cc_pkt){.pkt_num = packet->number,
                         .pktlen = (size_t)packet->bytes,
                         .pktns_id = NGTCP2_PKTNS_ID_APPLICATION,
                         .sent_ts = nanoseconds(packet->sent_at)};
}

static void on_send(Connection* c, const cubicheck_event* send, ngtcp2_tstamp now) {
  const ngtcp2_cc_pkt packet = packet_of(send->packets);
  if (send->prior_in_flight == 0) {
    c->cc.event(&c->cc, &c->stat, NGTCP2_CC_EVENT_TYPE_TX_START, now);
  }
  c->stat.last_tx_pkt_ts[NGTCP2_PKTNS_ID_APPLICATION] = now;
  c->cc.on_pkt_sent(&c->cc, &c->stat, &packet);
}

static void on_congestion(Connection* c, const cubicheck_packet* newest, ngtcp2_tstamp now) {
  c->cc.congestion_event(&c->cc, &c->stat, nanoseconds(newest->sent_at), now);
}

static void on_frame(Connection* c, const cubicheck_event* frame, ngtcp2_tstamp now) {
  c->stat.latest_rtt = nanoseconds(frame->latest_rtt);
  c->stat.min_rtt = nanoseconds(frame->min_rtt);
  c->stat.smoothed_rtt = nanoseconds(frame->smoothed_rtt);
  c->cc.new_rtt_sample(&c->cc, &c->stat, now);
  for (size_t i = 0; i < frame->packet_count; ++i) {
    const ngtcp2_cc_pkt packet = packet_of(&frame->packets[i]);
    c->cc.on_pkt_acked(&c->cc, &c->stat, &packet, now);
  }
  if (frame->marked) {
    on_congestion(c, &frame->packets[frame->packet_count - 1], now);
  }
  if (frame->lost_count > 0) {
    on_congestion(c, &frame->lost[frame->lost_count - 1], now);
  }
  if (frame->persistent_congestion) {
    c->cc.on_persistent_congestion(&c->cc, &c->stat, now);
  }
  c->stat.delivery_rate_sec = (uint64_t)(frame->prior_in_flight * 1000000 / frame->latest_rtt);
  c->cc.on_ack_recv(&c->cc, &c->stat, &(ngtcp2_cc_ack){0}, now);
}

static void on_event(void* self, const cubicheck_event* event) {
  const ngtcp2_tstamp now = nanoseconds(event->now);
  if (event->kind == CUBICHECK_SEND) {
    on_send(self, event, now);
  } else if (event->kind == CUBICHECK_FRAME) {
    on_frame(self, event, now);
  } else if (event->kind == CUBICHECK_LOSS) {
    on_congestion(self, &event->packets[event->packet_count - 1], now);
  }
}

static void* create(const cubicheck_connection* connection) {
  Connection* c = calloc(1, sizeof *c);
  c->stat.max_tx_udp_payload_size = (size_t)connection->mss;
  c->stat.cwnd = (uint64_t)connection->initial_window;
  c->stat.ssthresh = c->stat.congestion_recovery_start_ts = c->stat.min_rtt = UINT64_MAX;
  c->stat.last_tx_pkt_ts[NGTCP2_PKTNS_ID_APPLICATION] = UINT64_MAX;
  ngtcp2_cc_cubic_cc_init(&c->cc, NULL, ngtcp2_mem_default());
  return c;
}

static void observe(const void* self, cubicheck_state* state) {
  const ngtcp2_conn_stat* stat = &((const Connection*)self)->stat;
  state->cwnd = (int64_t)stat->cwnd;
  if (stat->ssthresh != UINT64_MAX) {
    state->ssthresh = (int64_t)stat->ssthresh;
  }
  if (stat->congestion_recovery_start_ts != UINT64_MAX) {
    state->recovery_start = (int64_t)(stat->congestion_recovery_start_ts / NGTCP2_MICROSECONDS);
  }
}

static void destroy(void* self) {
  ngtcp2_cc_cubic_cc_free(&((Connection*)self)->cc, ngtcp2_mem_default());
  free(self);
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START | CUBICHECK_TAKES_ECN |
                  CUBICHECK_TAKES_PERSISTENT_CONGESTION | CUBICHECK_TAKES_FRAMES |
                  CUBICHECK_TAKES_CLOCK,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = destroy};
  return &controller;
}
