/* NewReno with a pacer of its own, for `--controller-lib`. $SPECIMEN names its bug, if it has one.
 */

#include <stdlib.h>
#include <string.h>

#include "cubicheck_controller.h"

typedef struct {
  int64_t mss, cwnd, ssthresh, recovery_start, acked, smoothed_rtt;
  const char* bug;
} PacedReno;

static void* create(const cubicheck_connection* connection) {
  PacedReno* reno = malloc(sizeof *reno);
  const char* bug = getenv("SPECIMEN");
  *reno = (PacedReno){.mss = connection->mss,
                      .cwnd = connection->initial_window,
                      .ssthresh = INT64_MAX,
                      .recovery_start = -1,
                      .smoothed_rtt = 333000,
                      .bug = bug != NULL ? bug : ""};
  return reno;
}

static void on_event(void* self, const cubicheck_event* event) {
  PacedReno* reno = self;
  if (event->kind == CUBICHECK_LOSS &&
      event->packets[event->packet_count - 1].sent_at > reno->recovery_start) {
    reno->recovery_start = event->now;
    reno->ssthresh = reno->cwnd = reno->cwnd < 4 * reno->mss ? 2 * reno->mss : reno->cwnd / 2;
    reno->acked = 0;
  }
  if (event->kind != CUBICHECK_ACK) {
    return;
  }
  reno->smoothed_rtt = event->smoothed_rtt > 0 ? event->smoothed_rtt : 1;
  for (size_t i = 0; i < event->packet_count && !event->app_limited; ++i) {
    const cubicheck_packet* packet = &event->packets[i];
    if (packet->sent_at <= reno->recovery_start) {
      continue;
    }
    if (reno->cwnd < reno->ssthresh) {
      reno->cwnd += packet->bytes;
    } else if ((reno->acked += packet->bytes) >= reno->cwnd) {
      reno->acked -= reno->cwnd;
      reno->cwnd += reno->mss;
    }
  }
}

static void observe(const void* self, cubicheck_state* state) {
  const PacedReno* reno = self;
  state->cwnd = reno->cwnd;
  /* RFC 9002 §7.7. */
  state->pacing_rate = reno->cwnd * 1250000 / reno->smoothed_rtt;
  if (strcmp(reno->bug, "pacer-overflows") == 0) {
    state->pacing_rate = (int32_t)(uint32_t)state->pacing_rate;
  } else if (strcmp(reno->bug, "pacer-truncates") == 0) {
    state->pacing_rate = reno->cwnd / reno->smoothed_rtt * 1250000;
  } else if (strcmp(reno->bug, "pacer-divides-by-eight") == 0) {
    state->pacing_rate /= 8;
  }
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      CUBICHECK_ABI_VERSION_2,
      CUBICHECK_TAKES_SENDER_STATE | CUBICHECK_SHOWS_PACING_RATE,
      create,
      on_event,
      observe,
      free};
  return &controller;
}
