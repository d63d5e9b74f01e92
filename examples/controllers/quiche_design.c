/* CUBIC with quiche's design for idleness: one timestamp is both the recovery boundary and the
 * origin of the curve, and the end of a pause slides it forward.
 *
 *   cubicheck prove --controller-src quiche_design.c
 *   cubicheck prove --controller-src quiche_design.c --compile-flag -DIDLE_SINCE_LAST_SEND
 *
 * The second has the rule from before quiche's fix, and with it the death spiral. */

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "cubicheck_controller.h"

#define C 0.4

typedef struct {
  int64_t mss, cwnd, ssthresh, w_max, w_est;
  /* Bytes acknowledged towards the next packet of `w_est`, and earned towards one of `cwnd`. */
  int64_t reno_bytes;
  double curve_bytes, k;
  int64_t recovery_start, last_sent, last_ack;
  bool is_app_limited;
} Cubic;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static void on_send(Cubic* c, const cubicheck_event* send) {
  const bool was_idle = send->bytes_in_flight == send->packets[0].bytes;
  if (was_idle && c->recovery_start != CUBICHECK_UNSET) {
#ifdef IDLE_SINCE_LAST_SEND
    c->recovery_start += send->now - c->last_sent;
#else
    c->recovery_start += send->now - larger(c->last_ack, c->last_sent);
#endif
  }
  c->last_sent = send->now;
  c->is_app_limited = send->bytes_in_flight + c->mss <= c->cwnd;
}

/* RFC 9438 §4.6 and §4.7. */
static void on_loss(Cubic* c, int64_t now, int64_t sent_at) {
  if (sent_at <= c->recovery_start) {
    return;
  }
  c->recovery_start = now;
  c->w_max = c->cwnd < c->w_max ? c->cwnd * 17 / 20 : c->cwnd;
  c->cwnd = c->ssthresh = c->w_est = larger(c->cwnd * 7 / 10, 2 * c->mss);
  c->w_max = larger(c->w_max, c->cwnd);
  c->k = cbrt((double)(c->w_max - c->cwnd) / (double)c->mss / C);
  c->reno_bytes = 0;
  c->curve_bytes = 0;
}

/* §4.2 to §4.5. */
static void avoid_congestion(Cubic* c, const cubicheck_event* ack, int64_t bytes) {
  const double cwnd = (double)c->cwnd;
  const double t = (double)(ack->now + ack->min_rtt - c->recovery_start) / 1e6 - c->k;
  const double target = fmin(C * t * t * t * (double)c->mss + (double)c->w_max, 1.5 * cwnd);
  c->curve_bytes += fmax(target - cwnd, 0) * (double)bytes / cwnd;
  if (c->curve_bytes >= (double)c->mss) {
    c->curve_bytes -= (double)c->mss;
    c->cwnd += c->mss;
  }
  /* Alpha is 9/17 of a packet a round. */
  c->reno_bytes += bytes;
  if (c->reno_bytes >= c->cwnd * 17 / 9) {
    c->reno_bytes = 0;
    c->w_est = c->w_est < c->cwnd ? c->w_est + c->mss : c->cwnd + c->mss;
    c->cwnd = larger(c->cwnd, c->w_est);
  }
}

static void on_ack(Cubic* c, const cubicheck_event* ack) {
  c->last_ack = ack->now;
  for (size_t i = 0; i < ack->packet_count && !c->is_app_limited; ++i) {
    const cubicheck_packet* packet = &ack->packets[i];
    if (packet->sent_at <= c->recovery_start) {
      continue;
    }
    if (c->cwnd < c->ssthresh) {
      c->cwnd += packet->bytes;
    } else {
      avoid_congestion(c, ack, packet->bytes);
    }
  }
}

static void on_event(void* self, const cubicheck_event* event) {
  switch (event->kind) {
    case CUBICHECK_SEND:
      on_send(self, event);
      break;
    case CUBICHECK_ACK:
      on_ack(self, event);
      break;
    case CUBICHECK_LOSS:
      on_loss(self, event->now, event->packets[event->packet_count - 1].sent_at);
      break;
  }
}

static void* create(const cubicheck_connection* connection) {
  Cubic* c = malloc(sizeof *c);
  *c = (Cubic){.mss = connection->mss,
               .cwnd = connection->initial_window,
               .w_est = connection->initial_window,
               .ssthresh = INT64_MAX,
               .recovery_start = CUBICHECK_UNSET};
  return c;
}

static void observe(const void* self, cubicheck_state* state) {
  const Cubic* c = self;
  state->cwnd = c->cwnd;
  state->ssthresh = c->ssthresh;
  state->recovery_start = c->recovery_start;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION,
      .features = CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  return &controller;
}
