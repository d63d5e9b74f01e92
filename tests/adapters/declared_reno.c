/* A sound NewReno with the habits of real stacks. Its recovery start is a packet number, and it
 * works persistent congestion out for itself, as neqo does. It aborts if the world breaks a promise
 * that a switch names. */
#include <stdlib.h>

#include "cubicheck_controller.h"

#ifndef MORE_FEATURES
#define MORE_FEATURES 0
#endif
#ifndef BOUNDARY
#define BOUNDARY r->largest_sent
#endif

typedef struct {
  int64_t mss, max_ack_delay, cwnd, ssthresh, bytes_acked, smoothed_rtt;
  int64_t largest_sent, largest_acked, recovery_packet, first_sample_at;
} Reno;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static void on_congestion(Reno* r, const cubicheck_packet* newest) {
  if (newest->number > r->recovery_packet) {
    r->recovery_packet = BOUNDARY;
    r->cwnd = r->ssthresh = larger(r->cwnd / 2, 2 * r->mss);
    r->bytes_acked = 0;
  }
}

/* RFC 9002 §7.6. */
static int is_persistent(const Reno* r, const cubicheck_event* frame) {
  const int64_t duration =
      3 * (frame->smoothed_rtt + larger(4 * frame->rtt_variation, 1000) + r->max_ack_delay);
  const cubicheck_packet* first = NULL;
  for (const cubicheck_packet* lost = frame->lost; lost < frame->lost + frame->lost_count; ++lost) {
    if (lost->sent_at <= r->first_sample_at || lost->number < r->largest_acked) {
      continue;
    }
    if (first == NULL || lost->number - first->number != lost - first) {
      first = lost;
    } else if (lost->sent_at - first->sent_at > duration) {
      return 1;
    }
  }
  return 0;
}

static void on_acked(Reno* r, const cubicheck_packet* packet) {
  if (r->cwnd < r->ssthresh) {
    r->cwnd += packet->bytes;
  } else if ((r->bytes_acked += packet->bytes) >= r->cwnd) {
    r->bytes_acked -= r->cwnd;
    r->cwnd += r->mss;
  }
}

static void on_frame(Reno* r, const cubicheck_event* frame) {
  const cubicheck_packet* newest = &frame->packets[frame->packet_count - 1];
  if (frame->marked) {
    on_congestion(r, newest);
  }
  if (frame->lost_count > 0) {
    on_congestion(r, &frame->lost[frame->lost_count - 1]);
    if (is_persistent(r, frame)) {
      r->cwnd = 2 * r->mss;
      r->recovery_packet = CUBICHECK_UNSET;
    }
  }
  for (size_t i = 0; i < frame->packet_count && !frame->app_limited; ++i) {
    if (frame->packets[i].number > r->recovery_packet) {
      on_acked(r, &frame->packets[i]);
    }
  }
  r->largest_acked = larger(r->largest_acked, newest->number);
  r->first_sample_at = r->first_sample_at < frame->now ? r->first_sample_at : frame->now;
  r->smoothed_rtt = frame->smoothed_rtt;
}

static void on_event(void* self, const cubicheck_event* event) {
  Reno* r = self;
  if (event->kind == CUBICHECK_SEND) {
    r->largest_sent = event->packets[0].number;
  } else if (event->kind == CUBICHECK_FRAME) {
    on_frame(r, event);
  } else if (event->kind == CUBICHECK_LOSS) {
    on_congestion(r, &event->packets[event->packet_count - 1]);
  } else if (event->kind == CUBICHECK_MSS) {
#ifdef MSS_ONLY_GROWS
    if (event->mss < r->mss) {
      abort();
    }
#endif
    r->mss = event->mss;
    r->cwnd = larger(r->cwnd, 2 * r->mss);
  }
}

static void* create(const cubicheck_connection* connection) {
  Reno* r = malloc(sizeof *r);
  *r = (Reno){.mss = connection->mss,
              .max_ack_delay = connection->max_ack_delay,
              .cwnd = connection->initial_window,
              .ssthresh = INT64_MAX,
              .recovery_packet = CUBICHECK_UNSET,
              .first_sample_at = INT64_MAX};
  return r;
}

static void observe(const void* self, cubicheck_state* state) {
  const Reno* r = self;
  state->cwnd = r->cwnd;
  state->ssthresh = r->ssthresh;
  state->recovery_packet = r->recovery_packet;
  /* It paces only in congestion avoidance. */
  state->pacing_rate = r->cwnd < r->ssthresh || r->smoothed_rtt == 0
                           ? CUBICHECK_UNPACED
                           : 1 + r->cwnd * 1250000 / r->smoothed_rtt;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      CUBICHECK_ABI_VERSION_3,
      CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_PERSISTENT_CONGESTION |
          CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_PACKET | (MORE_FEATURES),
      create,
      on_event,
      observe,
      free};
  return &controller;
}
