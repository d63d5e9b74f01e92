/* A controller that takes the events in TAKES, and whose window moves enough to keep a sender busy.
 * Its arithmetic is linear and it has no loop, so its formulas have no unknowns but the world's. */

#include <stdlib.h>

#include "cubicheck_controller.h"

static void* create(const cubicheck_connection* connection) {
  int64_t* cwnd = malloc(sizeof *cwnd);
  *cwnd = connection->initial_window;
  return cwnd;
}

static void on_event(void* self, const cubicheck_event* event) {
  int64_t* cwnd = self;
  if (event->kind == CUBICHECK_LOSS || event->lost_count > 0) {
    *cwnd -= 3 * event->mss;
  } else if (event->kind == CUBICHECK_ACK || event->kind == CUBICHECK_FRAME) {
    *cwnd += *cwnd < 40 * event->mss ? event->mss : 0;
  }
  *cwnd = *cwnd < 2 * event->mss ? 2 * event->mss : *cwnd;
}

static void observe(const void* self, cubicheck_state* state) {
  state->cwnd = *(const int64_t*)self;
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {3, TAKES, create, on_event, observe, free};
  return &controller;
}
