/* RFC 9438 CUBIC as a kernel would have it: whole packets, integers, a millisecond clock, counters,
 * and a recovery period that ends by packet number. The mutant benchmark's second subject. */

#include <stdbool.h>
#include <stdlib.h>

#include "cubicheck_controller.h"

enum { BETA_PERCENT = 70, ALPHA_PERCENT = 53, MIN_PACKETS = 2 };
/* With C = 0.4, the curve moves one packet in this many cubic milliseconds. */
static const int64_t MS3_PER_PACKET = 2500000000;
/* Its cube fits in 63 bits. */
static const int64_t MAX_MS = 2000000;

typedef struct {
  int64_t mss, cwnd, ssthresh, cwnd_prior;
  int64_t w_max, k, epoch_start, w_est;
  bool has_epoch, is_limited;
  /* Bytes acknowledged towards the next packet of each kind of growth. */
  int64_t slow_credit, curve_credit, est_credit;
  int64_t next_number, recovery_end, flight, last_event;
} Cubic;

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  if (value < least) {
    return least;
  }
  return value > most ? most : value;
}

static int64_t cube_root(int64_t cube) {
  int64_t root = 0;
  for (int64_t bit = 1 << 20; bit > 0; bit /= 2) {
    const int64_t next = root + bit;
    if (next * next * next <= cube) {
      root = next;
    }
  }
  return root;
}

static int64_t w_cubic(const Cubic* c, int64_t t) {
  const int64_t d = clamp(t - c->k, -MAX_MS, MAX_MS);
  return c->w_max + d * d * d / MS3_PER_PACKET;
}

static void avoid_congestion(Cubic* c, int64_t now, int64_t rtt, int64_t bytes) {
  if (!c->has_epoch) {
    c->has_epoch = true;
    c->epoch_start = now;
    c->w_est = c->cwnd;
    c->curve_credit = c->est_credit = 0;
    if (c->w_max < c->cwnd) {
      c->w_max = c->cwnd;
    }
    c->k = cube_root((c->w_max - c->cwnd) * MS3_PER_PACKET);
  }
  const int64_t round = c->cwnd * c->mss;
  c->est_credit += c->w_est < c->cwnd_prior ? bytes * ALPHA_PERCENT / 100 : bytes;
  if (c->est_credit >= round) {
    c->est_credit -= round;
    c->w_est += 1;
  }
  const int64_t t = now - c->epoch_start;
  if (w_cubic(c, t) < c->w_est) {
    c->cwnd += c->cwnd < c->w_est;
    return;
  }
  c->curve_credit += (clamp(w_cubic(c, t + rtt), c->cwnd, c->cwnd * 3 / 2) - c->cwnd) * bytes;
  if (c->curve_credit >= round) {
    c->curve_credit -= round;
    c->cwnd += 1;
  }
}

static void on_ack(Cubic* c, const cubicheck_event* ack, int64_t now) {
  for (size_t i = 0; i < ack->packet_count; ++i) {
    const cubicheck_packet* packet = &ack->packets[i];
    if (!c->is_limited || packet->number < c->recovery_end) {
      continue;
    }
    if (c->cwnd >= c->ssthresh) {
      avoid_congestion(c, now, ack->min_rtt / 1000, packet->bytes);
      continue;
    }
    c->slow_credit += packet->bytes;
    c->cwnd += c->slow_credit / c->mss;
    c->slow_credit %= c->mss;
  }
}

static void on_congestion(Cubic* c, int64_t number) {
  if (number < c->recovery_end) {
    return;
  }
  c->recovery_end = c->next_number;
  c->has_epoch = false;
  c->cwnd_prior = c->cwnd;
  c->w_max = c->cwnd < c->w_max ? c->cwnd * (100 + BETA_PERCENT) / 200 : c->cwnd;
  c->ssthresh = clamp(c->cwnd * BETA_PERCENT / 100, MIN_PACKETS, c->cwnd);
  c->cwnd = c->ssthresh;
}

static void on_event(void* self, const cubicheck_event* event) {
  Cubic* c = self;
  const int64_t now = event->now / 1000;
  const int64_t newest = event->packets[event->packet_count - 1].number;
  /* The curve's clock runs only while the window is full. */
  if (c->flight == 0 || !c->is_limited) {
    c->epoch_start += now - c->last_event;
  }
  c->last_event = now;
  c->flight = event->bytes_in_flight;
  switch (event->kind) {
    case CUBICHECK_SEND:
      c->next_number = newest + 1;
      break;
    case CUBICHECK_ACK:
      on_ack(c, event, now);
      break;
    case CUBICHECK_PERSISTENT_CONGESTION:
      c->cwnd = MIN_PACKETS;
      c->w_max = c->recovery_end = 0;
      c->has_epoch = false;
      return;
    default:
      on_congestion(c, newest);
      return;
  }
  c->is_limited = c->flight + c->mss > c->cwnd * c->mss;
}

static void* create(const cubicheck_connection* connection) {
  Cubic* c = calloc(1, sizeof *c);
  c->mss = connection->mss;
  c->cwnd = connection->initial_window / connection->mss;
  c->ssthresh = INT64_MAX;
  return c;
}

static void observe(const void* self, cubicheck_state* state) {
  const Cubic* c = self;
  state->cwnd = c->cwnd * c->mss;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION,
      .features = CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_PERSISTENT_CONGESTION,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  return &controller;
}
