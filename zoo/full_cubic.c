/* A sound CUBIC (RFC 9438) with every mechanism at once: HyStart++, undo, timeouts, PRR through
 * can_send, and pacing. It takes every event. bench/gate/mutants.py changes its mechanisms, which
 * lie between the two marks below. */

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "cubicheck_controller.h"

#define BETA 0.7
#define C 0.4
#define ALPHA (3 * (1 - BETA) / (1 + BETA))
#define NEVER INT64_MAX

/* All that an undo restores. Windows are in bytes, and `t` and `k` in seconds. */
typedef struct {
  double cwnd, ssthresh, cwnd_prior, w_max, w_est, t, k;
} Curve;

typedef struct {
  bool is_on, is_conservative;
  int64_t round_end, samples, round_rtt, last_round_rtt, baseline, rounds;
} HyStart;

typedef struct {
  bool is_on;
  double recover_fs, delivered, out, allowed;
} Prr;

typedef struct {
  double mss, initial_packets, flight;
  bool uses_hystart;
  int64_t next_number, smoothed_rtt, recovery_start, last_ack;
  Curve curve;
  HyStart hystart;
  Prr prr;
  /* An undo goes back to `saved` once `missing` packets from `first_lost` on have arrived. */
  Curve saved;
  int64_t first_lost, missing;
} Cubic;

static void start_epoch(Cubic* c) {
  c->curve.t = 0;
  c->curve.w_est = c->curve.cwnd;
  c->curve.k = cbrt(fmax(c->curve.w_max - c->curve.cwnd, 0) / c->mss / C);
}

static double w_cubic(const Cubic* c, double t) {
  const double d = t - c->curve.k;
  return C * d * d * d * c->mss + fmax(c->curve.w_max, c->curve.ssthresh);
}

/* §4.3 to §4.5. By §5.8, the curve advances only while a full window waits for its ACK. */
static void avoid_congestion(Cubic* c, double bytes, int64_t waited) {
  Curve* w = &c->curve;
  w->t += (double)waited / 1e6;
  w->w_est += (w->w_est < w->cwnd_prior ? ALPHA : 1) * c->mss * bytes / w->cwnd;
  const double target = fmin(w_cubic(c, w->t + (double)c->smoothed_rtt / 1e6), 1.5 * w->cwnd);
  const double gain =
      w_cubic(c, w->t) < w->w_est ? w->w_est - w->cwnd : (target - w->cwnd) * bytes / w->cwnd;
  w->cwnd += fmin(fmax(gain, 0), bytes / 2);
}

/* Mechanisms begin. */

/* RFC 9406 §4.2, with the constants of §4.3. */
static void end_hystart_round(Cubic* c) {
  HyStart* h = &c->hystart;
  h->round_end = c->next_number;
  h->last_round_rtt = h->round_rtt;
  h->round_rtt = NEVER;
  h->samples = 0;
  if (h->is_conservative && (h->rounds += 1) >= 5) {
    h->is_on = false;
    c->curve.ssthresh = c->curve.cwnd;
  }
}

static void follow_delay(Cubic* c, int64_t newest, int64_t rtt) {
  HyStart* h = &c->hystart;
  if (newest >= h->round_end) {
    end_hystart_round(c);
  }
  h->round_rtt = rtt < h->round_rtt ? rtt : h->round_rtt;
  h->samples += 1;
  if (h->samples < 8 || h->last_round_rtt == NEVER) {
    return;
  }
  const double threshold = fmax(4000, fmin((double)h->last_round_rtt / 8, 16000));
  if (h->is_conservative) {
    h->is_conservative = h->round_rtt >= h->baseline;
  } else if ((double)(h->round_rtt - h->last_round_rtt) >= threshold) {
    h->is_conservative = true;
    h->baseline = h->round_rtt;
    h->rounds = 0;
  }
}

static double slow_start_gain(const Cubic* c, double bytes) {
  return c->hystart.is_on && c->hystart.is_conservative ? bytes / 4 : bytes;
}

/* RFC 9937, with the slow start bound. */
static void begin_prr(Cubic* c, double flight) { c->prr = (Prr){true, flight, 0, 0, c->mss}; }

static void reduce_proportionally(Cubic* c, double delivered) {
  Prr* p = &c->prr;
  p->delivered += delivered;
  if (c->flight > c->curve.ssthresh) {
    p->allowed = ceil(p->delivered * c->curve.ssthresh / p->recover_fs) - p->out;
  } else {
    const double limit = fmax(p->delivered - p->out, delivered) + c->mss;
    p->allowed = fmin(c->curve.ssthresh - c->flight, limit);
  }
}

static void count_send(Cubic* c, double bytes) {
  c->prr.out += bytes;
  c->prr.allowed -= bytes;
}

static int64_t allowance(const Cubic* c) {
  return c->prr.is_on && c->flight > 0 ? (int64_t)fmax(c->prr.allowed, 0) : CUBICHECK_UNSET;
}

/* RFC 9438 §4.9.2. */
static void save_for_undo(Cubic* c, int64_t first_lost) {
  c->saved = c->curve;
  c->first_lost = first_lost;
  c->missing = 0;
}

static void count_missing(Cubic* c, int64_t number) {
  if (number >= c->first_lost) {
    c->missing += 1;
  }
}

static void on_late_ack(Cubic* c, int64_t number) {
  if (number >= c->first_lost && (c->missing -= 1) == 0 && c->curve.cwnd < c->saved.cwnd) {
    c->curve.cwnd = c->saved.cwnd;
    c->curve.ssthresh = c->saved.ssthresh;
    c->curve.cwnd_prior = c->saved.cwnd_prior;
    c->curve.w_max = c->saved.w_max;
    c->curve.w_est = c->saved.w_est;
    c->curve.t = c->saved.t;
    c->curve.k = c->saved.k;
    c->prr.is_on = false;
  }
}

/* RFC 5681 §3.1 and RFC 9438 §4.8. */
static void on_timeout(Cubic* c, int64_t now, int64_t count) {
  if (count == 1) {
    c->curve.cwnd_prior = c->curve.cwnd;
    c->curve.ssthresh = fmax(floor(c->curve.cwnd * BETA), 2 * c->mss);
  }
  c->curve.cwnd = c->mss;
  c->curve.w_max = 0;
  c->recovery_start = now - 1;
  c->first_lost = NEVER;
  c->hystart.is_on = false;
  c->prr.is_on = false;
}

/* RFC 9002 §7.7, with Linux's gain in slow start. */
static int64_t pacing_rate(const Cubic* c) {
  const double gain = c->curve.cwnd < c->curve.ssthresh ? 2 : 1.25;
  return (int64_t)fmin(ceil(gain * c->curve.cwnd * 1e6 / (double)c->smoothed_rtt), 1e15);
}

/* Mechanisms end. */

static void start_path(Cubic* c) {
  c->curve = (Curve){.cwnd = c->initial_packets * c->mss, .ssthresh = INFINITY};
  c->hystart = (HyStart){.is_on = c->uses_hystart, .round_rtt = NEVER};
  c->prr.is_on = false;
  c->smoothed_rtt = 333000;
  c->recovery_start = CUBICHECK_UNSET;
  c->first_lost = NEVER;
}

/* §4.6 and §4.7. */
static void on_congestion(Cubic* c, const cubicheck_event* event, const cubicheck_packet* packets,
                          size_t count) {
  Curve* w = &c->curve;
  if (packets[count - 1].sent_at > c->recovery_start) {
    save_for_undo(c, packets[0].number);
    begin_prr(c, (double)event->prior_in_flight);
    c->recovery_start = event->now;
    c->hystart.is_on = false;
    w->cwnd_prior = w->cwnd;
    w->w_max = w->cwnd * (w->cwnd < w->w_max ? (1 + BETA) / 2 : 1);
    w->cwnd = w->ssthresh = fmax(floor(w->cwnd * BETA), 2 * c->mss);
    start_epoch(c);
  }
  for (size_t i = 0; i < count; ++i) {
    count_missing(c, packets[i].number);
  }
}

static void on_acked(Cubic* c, const cubicheck_event* frame, const cubicheck_packet* packet) {
  const int64_t since = c->last_ack > packet->sent_at ? c->last_ack : packet->sent_at;
  c->last_ack = frame->now;
  if (frame->app_limited || packet->sent_at <= c->recovery_start) {
    return;
  }
  if (c->curve.cwnd < c->curve.ssthresh) {
    const double gain = slow_start_gain(c, (double)packet->bytes);
    c->curve.cwnd = fmin(c->curve.cwnd + gain, c->curve.ssthresh);
    start_epoch(c);
  } else {
    avoid_congestion(c, (double)packet->bytes, frame->now - since);
  }
}

static void on_signals(Cubic* c, const cubicheck_event* event) {
  if (event->lost_count > 0) {
    on_congestion(c, event, event->lost, event->lost_count);
  }
  if (event->marked) {
    on_congestion(c, event, &event->packets[event->packet_count - 1], 1);
    c->first_lost = NEVER; /* A mark is never spurious. */
  }
  if (event->persistent_congestion) { /* RFC 9002 §7.6.2 */
    c->curve.cwnd = 2 * c->mss;
    c->curve.w_max = 0;
    c->recovery_start = CUBICHECK_UNSET;
    c->first_lost = NEVER;
    c->prr.is_on = false;
    start_epoch(c);
  }
}

static void on_frame(Cubic* c, const cubicheck_event* frame) {
  const cubicheck_packet* newest = &frame->packets[frame->packet_count - 1];
  double delivered = 0;
  c->smoothed_rtt = frame->smoothed_rtt > 0 ? frame->smoothed_rtt : 1;
  on_signals(c, frame);
  if (c->hystart.is_on) {
    follow_delay(c, newest->number, frame->latest_rtt);
  }
  for (size_t i = 0; i < frame->packet_count; ++i) {
    delivered += (double)frame->packets[i].bytes;
    on_acked(c, frame, &frame->packets[i]);
  }
  c->prr.is_on = c->prr.is_on && newest->sent_at <= c->recovery_start;
  if (c->prr.is_on) {
    reduce_proportionally(c, delivered);
  }
}

/* RFC 9002 §7.2. Every window keeps its packets. */
static void on_packet_size(Cubic* c, double mss) {
  Curve* w = &c->curve;
  const double ratio = mss / c->mss;
  *w = (Curve){round(w->cwnd * ratio),
               round(w->ssthresh * ratio),
               w->cwnd_prior * ratio,
               w->w_max * ratio,
               w->w_est * ratio,
               w->t,
               w->k};
  c->mss = mss;
  c->first_lost = NEVER;
  c->prr.is_on = false;
}

static void on_event(void* self, const cubicheck_event* event) {
  Cubic* c = self;
  c->flight = (double)event->bytes_in_flight;
  switch (event->kind) {
    case CUBICHECK_SEND:
    case CUBICHECK_MTU_PROBE:
      c->next_number = event->packets[0].number + 1;
      count_send(c, (double)event->packets[0].bytes);
      break;
    case CUBICHECK_FRAME:
      on_frame(c, event);
      break;
    case CUBICHECK_LOSS:
      on_congestion(c, event, event->packets, event->packet_count);
      on_signals(c, event);
      break;
    case CUBICHECK_LATE_ACK:
      for (size_t i = 0; i < event->packet_count; ++i) {
        on_late_ack(c, event->packets[i].number);
      }
      break;
    case CUBICHECK_RETRANSMISSION_TIMEOUT:
      on_timeout(c, event->now, event->count);
      break;
    case CUBICHECK_MSS:
      on_packet_size(c, (double)event->mss);
      break;
    case CUBICHECK_PATH:
      start_path(c);
      break;
    default: /* The rest say nothing about the path. */
      break;
  }
}

static void* create(const cubicheck_connection* connection) {
  Cubic* c = malloc(sizeof *c);
  *c = (Cubic){.mss = (double)connection->mss,
               .initial_packets = (double)connection->initial_window / (double)connection->mss,
               .uses_hystart = connection->hystart != 0};
  start_path(c);
  return c;
}

static void observe(const void* self, cubicheck_state* state) {
  const Cubic* c = self;
  state->cwnd = (int64_t)c->curve.cwnd;
  state->ssthresh = isinf(c->curve.ssthresh) ? CUBICHECK_UNSET : (int64_t)c->curve.ssthresh;
  state->recovery_start = c->recovery_start;
  state->can_send = allowance(c);
  state->pacing_rate = pacing_rate(c);
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_RECOVERY_START |
                  CUBICHECK_SHOWS_CAN_SEND | CUBICHECK_SHOWS_PACING_RATE | CUBICHECK_TAKES_FRAMES |
                  CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_PERSISTENT_CONGESTION |
                  CUBICHECK_TAKES_LATE_ACK | CUBICHECK_TAKES_PROBE_TIMEOUT |
                  CUBICHECK_TAKES_RETRANSMISSION_TIMEOUT | CUBICHECK_TAKES_DISCARD |
                  CUBICHECK_TAKES_MSS | CUBICHECK_TAKES_PATH | CUBICHECK_TAKES_UNCOUNTED |
                  CUBICHECK_TAKES_MTU_PROBE | CUBICHECK_TAKES_CLOCK,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  return &controller;
}
