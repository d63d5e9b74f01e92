/* A small rate-based controller that keeps no table of packets: it works from the rate samples
 * alone. sampled_rate.py is the same. */
#include <stdlib.h>

#include "cubicheck_controller.h"

enum { ROUNDS = 8 };

typedef struct {
  int64_t mss, initial_window, min_rtt, round, round_ends_at;
  /* The flight at which over a tenth was lost, until the next round of probing. */
  int64_t too_much;
  int64_t best_rate[ROUNDS];
} Rate;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static void on_event(void* self, const cubicheck_event* event) {
  Rate* r = self;
  for (size_t i = 0; i < event->loss_sample_count; ++i) {
    const cubicheck_loss_sample* loss = &event->loss_samples[i];
    if (!loss->is_app_limited && loss->lost * 10 > loss->tx_in_flight) {
      r->too_much = loss->tx_in_flight;
    }
  }
  if (event->kind != CUBICHECK_FRAME) {
    return;
  }
  const cubicheck_rate_sample* sample = &event->rate_sample;
  r->min_rtt = event->min_rtt;
  if (sample->prior_delivered >= r->round_ends_at && !sample->is_app_limited) {
    r->round_ends_at = event->total_delivered;
    r->best_rate[++r->round % ROUNDS] = 0;
    r->too_much = r->round % ROUNDS == 0 ? 0 : r->too_much;
  }
  r->best_rate[r->round % ROUNDS] = larger(r->best_rate[r->round % ROUNDS], sample->delivery_rate);
}

static void observe(const void* self, cubicheck_state* state) {
  const Rate* r = self;
  int64_t rate = 0;
  for (int i = 0; i < ROUNDS; ++i) {
    rate = larger(rate, r->best_rate[i]);
  }
  const int64_t window = larger(rate * r->min_rtt / 500000, r->initial_window);
  state->cwnd = r->too_much > 0 && r->too_much < window ? larger(r->too_much, 4 * r->mss) : window;
  /* One round in four probes, and the next drains. */
  const int64_t quarters = r->round < ROUNDS   ? 8
                           : r->round % 4 == 0 ? 5
                           : r->round % 4 == 1 ? 3
                                               : 4;
  state->pacing_rate = rate > 0 ? larger(rate * quarters / 4, 1) : CUBICHECK_UNPACED;
}

static void* create(const cubicheck_connection* connection) {
  Rate* r = calloc(1, sizeof *r);
  r->mss = connection->mss;
  r->initial_window = connection->initial_window;
  return r;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      CUBICHECK_ABI_VERSION_3,
      CUBICHECK_TAKES_RATE_SAMPLES | CUBICHECK_SHOWS_PACING_RATE,
      create,
      on_event,
      observe,
      free};
  return &controller;
}
