/* NewReno, with one flaw that a switch picks. Each was once proved not to be there. Most wait for a
 * packet that is lost or acknowledged RARE microseconds after it was sent. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cubicheck_controller.h"

#define RARE 31337777
#ifndef TAKES
#define TAKES 0
#endif

typedef struct {
  int64_t mss, cwnd, ssthresh, recovery_start, bytes_acked;
  /* For the flaws. It is 8 bytes past a multiple of 16. */
  int64_t spare[12];
  volatile int64_t kept;
} Reno;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

#if FALSE_PURE
__attribute__((pure, noinline)) static int clamp(Reno* r) {
  r->cwnd = larger(r->cwnd, 2 * r->mss);
  return 0;
}
#endif

static void after_cut(Reno* r, int64_t wait) {
  const int64_t gap = wait - RARE;
#if CLZ_OF_ZERO
  if (64 - __builtin_clzll((uint64_t)gap) > 0) {
    r->kept = (int64_t)(1000000 / (uint64_t)gap);
  }
#elif FALSE_ASSUME
  __builtin_assume(gap != 0);
  if (gap != 0) {
    r->kept = r->cwnd / gap;
  }
#elif FALSE_PURE
  if (gap == 0) {
    r->cwnd = r->mss;
  }
  (void)clamp(r);
#elif HANG
  for (r->kept = gap == 0 ? 3 : 4; r->kept != 0;) {
    r->kept = r->kept == 1 ? 3 : r->kept - 2;
  }
#elif MEMCPY_OVERLAP
  if (gap == 0) {
    r->spare[0] = 2 * r->mss;
    memcpy(r->spare + 1, r->spare, 11 * sizeof r->spare[0]);
    r->cwnd = r->spare[1];
  }
#elif MISALIGNED
  typedef struct {
    _Alignas(16) int64_t low, high;
  } Pair;
  if (gap == 0) {
    Pair* pairs = (Pair*)r->spare;
    pairs[0] = pairs[1];
  }
#elif NO_CWND || SWITCH_UNREACHABLE
  r->spare[0] = gap == 0 ? 1000000 : r->spare[0];
#elif SIGNED_OVERFLOW
  static const int64_t gains[2] = {1, 2};
  const int age = gap == 0 ? INT32_MAX : wait > 1000;
  if (age + 1 > age) {
    r->kept = gains[age];
  }
#elif STACK_OVERRUN
  int64_t head[1] = {0};
  if (gap == 0) {
    memcpy(head, r, 5 * sizeof head);
  }
  r->kept = head[0];
#elif UNSET_LOCAL
  uint32_t least;
  if (gap != 0) {
    least = 2 * (uint32_t)r->mss;
  }
  if (gap == 0) {
    r->cwnd = larger(r->cwnd / 8, least);
  }
#endif
}

static void after_event(Reno* r, const cubicheck_event* e, const cubicheck_packet* newest) {
  const int is_ack = e->kind == CUBICHECK_ACK || e->kind == CUBICHECK_FRAME;
#if BIG_PACKET
  if (e->kind == CUBICHECK_LOSS && newest->bytes > r->mss) {
    r->cwnd = r->mss;
  }
#elif BLOCKED_WITH_ROOM
  if (e->cwnd_limited && e->kind == CUBICHECK_SEND && r->cwnd - e->prior_in_flight >= r->mss) {
    r->cwnd = r->mss;
  }
#elif CLOCK_AND_DURATION
  if (e->kind == CUBICHECK_LOSS) {
    const uint32_t ms = (uint32_t)(e->now / 1000);
    if (ms < r->spare[0]) {
      r->cwnd = r->ssthresh = 2 * r->mss;
    }
    r->spare[0] = ms;
  }
#elif LOST_IS_NULL
  if (is_ack && e->lost == NULL && e->latest_rtt == RARE) {
    r->cwnd = r->mss;
  }
#elif NEGATIVE_THEN_DIVIDE
  if (is_ack && e->latest_rtt == RARE && r->cwnd == 11 * r->mss) {
    r->cwnd -= 12 * r->mss;
  }
  r->kept = 1000000 / r->cwnd;
#elif NEGATIVE_WINDOW
  if (is_ack && newest->sent_at > r->recovery_start) {
    const int64_t less = r->cwnd - (e->latest_rtt - e->min_rtt) / 100000 * r->mss;
    r->cwnd = (uint64_t)less < 2 * (uint64_t)r->mss ? 2 * r->mss : less;
  }
#elif RTT_SAMPLE
  assert(!is_ack || e->now - e->latest_rtt == newest->sent_at);
#elif SENT_FROM_RTT
  if (is_ack && e->now - e->latest_rtt > r->recovery_start) {
    r->cwnd += r->mss;
  }
#elif SWITCH_UNREACHABLE
  switch (r->spare[0]) {
    case 0:
    case 1:
      r->spare[0] = !r->spare[0];
      break;
    default:
      __builtin_unreachable();
  }
#elif TIMER_COLLAPSE
  if (e->kind == CUBICHECK_SEND && r->spare[0]) {
    r->cwnd = r->mss;
  }
  r->spare[0] = e->kind == CUBICHECK_PERSISTENT_CONGESTION;
#endif
}

static void on_loss(Reno* r, int64_t now, const cubicheck_packet* newest) {
  if (newest->sent_at > r->recovery_start) {
    r->recovery_start = now;
    r->cwnd = r->ssthresh = larger(r->cwnd / 2, 2 * r->mss);
    r->bytes_acked = 0;
    after_cut(r, now - newest->sent_at);
  }
}

static void on_acked(Reno* r, const cubicheck_packet* packet) {
  if (packet->sent_at <= r->recovery_start) {
    return;
  }
  if (r->cwnd < r->ssthresh) {
    r->cwnd += packet->bytes;
  } else if ((r->bytes_acked += packet->bytes) >= r->cwnd) {
    r->bytes_acked -= r->cwnd;
    r->cwnd += r->mss;
  }
}

static void on_event(void* self, const cubicheck_event* e) {
  const cubicheck_packet* newest = &e->packets[e->packet_count - 1];
  if (e->kind == CUBICHECK_LOSS || e->lost_count > 0) {
    on_loss(self, e->now, e->lost_count > 0 ? &e->lost[e->lost_count - 1] : newest);
  }
  if (e->kind == CUBICHECK_ACK || e->kind == CUBICHECK_FRAME) {
    for (size_t i = 0; i < e->packet_count; ++i) {
      on_acked(self, &e->packets[i]);
    }
  }
  after_event(self, e, newest);
}

static void* create(const cubicheck_connection* connection) {
  Reno* r = malloc(sizeof *r);
  *r = (Reno){connection->mss, connection->initial_window, INT64_MAX, CUBICHECK_UNSET};
  return r;
}

static void observe(const void* self, cubicheck_state* state) {
  const Reno* r = self;
  state->cwnd = r->cwnd;
  state->ssthresh = r->ssthresh;
  state->recovery_start = r->recovery_start;
#if NO_CWND
  if (r->spare[0] != 0) {
    state->cwnd = CUBICHECK_UNSET;
  }
#endif
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      2,       CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START | TAKES,
      create,  on_event,
      observe, free};
  return &controller;
}
