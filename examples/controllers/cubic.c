/* RFC 9438 CUBIC as a library: cubicheck check --controller-lib cubic.so */

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "cubicheck_controller.h"

#define BETA 0.7
#define C 0.4
#define ALPHA (3 * (1 - BETA) / (1 + BETA))

/* Windows are in bytes. `t` and `k` are in seconds. */
typedef struct {
  double mss, cwnd, ssthresh, cwnd_prior, w_max, w_est, t, k;
  int64_t recovery_start, last_ack;
  bool is_cwnd_limited;
} Cubic;

static void start_epoch(Cubic* c) {
  c->t = 0;
  c->w_est = c->cwnd;
  c->k = cbrt(fmax(c->w_max - c->cwnd, 0) / c->mss / C);
}

static double w_cubic(const Cubic* c, double t) {
  return C * (t - c->k) * (t - c->k) * (t - c->k) * c->mss + fmax(c->w_max, c->ssthresh);
}

static void on_congestion(Cubic* c, int64_t now, int64_t sent_at) {
  if (sent_at <= c->recovery_start) {
    return;
  }
  c->recovery_start = now;
  c->cwnd_prior = c->cwnd;
  c->w_max = c->cwnd * (c->cwnd < c->w_max ? (1 + BETA) / 2 : 1);  /* §4.7 */
  c->cwnd = c->ssthresh = fmax(floor(c->cwnd * BETA), 2 * c->mss); /* §4.6 */
  start_epoch(c);
}

static void on_acked(Cubic* c, const cubicheck_event* ack, const cubicheck_packet* packet) {
  const int64_t waited = ack->now - (c->last_ack > packet->sent_at ? c->last_ack : packet->sent_at);
  const double size = (double)packet->bytes;
  c->last_ack = ack->now;
  if (!c->is_cwnd_limited || packet->sent_at <= c->recovery_start) {
    return;
  }
  if (c->cwnd < c->ssthresh) {
    c->cwnd = fmin(c->cwnd + size, c->ssthresh);
    start_epoch(c);
    return;
  }
  /* §5.8: the curve advances only while a full window waits for its ACK. */
  c->t += (double)waited / 1e6;
  c->w_est += (c->w_est < c->cwnd_prior ? ALPHA : 1) * c->mss * size / c->cwnd; /* §4.3 */
  const double target = fmin(w_cubic(c, c->t + (double)ack->latest_rtt / 1e6), 1.5 * c->cwnd);
  const double gain =
      w_cubic(c, c->t) < c->w_est ? c->w_est - c->cwnd : (target - c->cwnd) * size / c->cwnd;
  c->cwnd += fmin(fmax(gain, 0), size / 2);
}

static void* create(const cubicheck_connection* connection) {
  Cubic* c = malloc(sizeof *c);
  *c = (Cubic){.mss = (double)connection->mss,
               .cwnd = (double)connection->initial_window,
               .ssthresh = INFINITY,
               .recovery_start = CUBICHECK_UNSET};
  return c;
}

static void on_event(void* self, const cubicheck_event* event) {
  Cubic* c = self;
  switch (event->kind) {
    case CUBICHECK_LOSS:
    case CUBICHECK_ECN:
      on_congestion(c, event->now, event->packets[event->packet_count - 1].sent_at);
      return;
    case CUBICHECK_PERSISTENT_CONGESTION: /* §4.8 */
      c->cwnd = 2 * c->mss;
      c->recovery_start = CUBICHECK_UNSET;
      c->w_max = 0;
      return;
    case CUBICHECK_ACK:
      for (size_t i = 0; i < event->packet_count; ++i) {
        on_acked(c, event, &event->packets[i]);
      }
      break;
    default: /* A send changes only the flight. */
      break;
  }
  c->is_cwnd_limited = (double)event->bytes_in_flight + c->mss > c->cwnd;
}

static void observe(const void* self, cubicheck_state* state) {
  const Cubic* c = self;
  state->cwnd = (int64_t)c->cwnd;
  state->ssthresh = isinf(c->ssthresh) ? CUBICHECK_UNSET : (int64_t)c->ssthresh;
  state->recovery_start = c->recovery_start;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION,
      .features = CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START | CUBICHECK_TAKES_ECN |
                  CUBICHECK_TAKES_PERSISTENT_CONGESTION,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  return &controller;
}
