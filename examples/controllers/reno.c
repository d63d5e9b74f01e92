/* RFC 9002 NewReno on whole frames, as a library. reno.rs, reno.py and go/ are the same. */

#include <stdlib.h>

#include "cubicheck_controller.h"

typedef struct {
  int64_t mss, cwnd, ssthresh, recovery_start, bytes_acked;
} Reno;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* §7.3.2 */
static void on_congestion(Reno* r, int64_t now, const cubicheck_packet* newest) {
  if (newest->sent_at > r->recovery_start) {
    r->recovery_start = now;
    r->cwnd = r->ssthresh = larger(r->cwnd / 2, 2 * r->mss);
    r->bytes_acked = 0;
  }
}

/* §7.3.1 and §7.3.3 */
static void on_acked(Reno* r, const cubicheck_packet* packet) {
  if (packet->sent_at <= r->recovery_start) {
    return;
  }
  if (r->cwnd < r->ssthresh) {
    r->cwnd += packet->bytes;
    return;
  }
  r->bytes_acked += packet->bytes;
  if (r->bytes_acked >= r->cwnd) {
    r->bytes_acked -= r->cwnd;
    r->cwnd += r->mss;
  }
}

static void on_event(void* self, const cubicheck_event* event) {
  Reno* r = (Reno*)self;
  if (event->kind == CUBICHECK_LOSS || event->marked) {
    on_congestion(r, event->now, &event->packets[event->packet_count - 1]);
  }
  if (event->lost_count > 0) {
    on_congestion(r, event->now, &event->lost[event->lost_count - 1]);
  }
  if (event->persistent_congestion) { /* §7.6.2 */
    r->cwnd = 2 * r->mss;
    r->recovery_start = CUBICHECK_UNSET;
  }
  if (event->kind == CUBICHECK_FRAME && !event->app_limited) { /* §7.8 */
    for (size_t i = 0; i < event->packet_count; ++i) {
      on_acked(r, &event->packets[i]);
    }
  }
}

static void* create(const cubicheck_connection* connection) {
  Reno* r = (Reno*)malloc(sizeof *r);
  *r = (Reno){connection->mss, connection->initial_window, INT64_MAX, CUBICHECK_UNSET, 0};
  return r;
}

static void observe(const void* self, cubicheck_state* state) {
  const Reno* r = (const Reno*)self;
  state->cwnd = r->cwnd;
  state->ssthresh = r->ssthresh;
  state->recovery_start = r->recovery_start;
  cubicheck_show(state, "phase", r->cwnd < r->ssthresh ? "slow start" : "avoidance", 0);
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_ECN |
                  CUBICHECK_TAKES_PERSISTENT_CONGESTION | CUBICHECK_SHOWS_SSTHRESH |
                  CUBICHECK_SHOWS_RECOVERY_START | CUBICHECK_SHOWS_VARIABLES,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  return &controller;
}
