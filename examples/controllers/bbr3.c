/* BBRv3 as a shared library, after draft-ietf-ccwg-bbr-07, whose sections the comments cite. Rates
 * are bytes a second, and gains are percent. corpus/profiles/bbr3.toml is its profile.
 * It takes every kind of event. The draft leaves the response to ECN open, so that one is ours.
 * It mends three faults of the draft (docs/findings.md), unless it is built with -DAS_DRAFTED. */

#include <stdbool.h>
#include <stdlib.h>

#include "cubicheck_controller.h"

/* Larger than any rate or volume, and small enough to scale. */
#define UNBOUNDED ((int64_t)1 << 50)
#define MILLISECOND 1000
#define SECOND 1000000

#define MIN_RTT_FILTER_LEN (10 * SECOND)
#define PROBE_RTT_DURATION (200 * MILLISECOND)
/* Enough for samples of the rate that ProbeRTT has not marked. */
#define ROUNDS_BETWEEN_PROBE_RTTS 6
#define EXTRA_ACKED_FILTER_LEN 10
#define LOSS_THRESH 2
#define BETA 70
#define HEADROOM 15

/* §5.6.1, by phase. */
static const int pacing_gains[] = {
    [CUBICHECK_STARTUP] = 277,         [CUBICHECK_DRAIN] = 50,
    [CUBICHECK_PROBE_BW_DOWN] = 90,    [CUBICHECK_PROBE_BW_CRUISE] = 100,
    [CUBICHECK_PROBE_BW_REFILL] = 100, [CUBICHECK_PROBE_BW_UP] = 125,
    [CUBICHECK_PROBE_RTT] = 100};
static const int cwnd_gains[] = {
    [CUBICHECK_STARTUP] = 200,         [CUBICHECK_DRAIN] = 200,
    [CUBICHECK_PROBE_BW_DOWN] = 200,   [CUBICHECK_PROBE_BW_CRUISE] = 200,
    [CUBICHECK_PROBE_BW_REFILL] = 200, [CUBICHECK_PROBE_BW_UP] = 225,
    [CUBICHECK_PROBE_RTT] = 50};

/* §4.1.2.1.2: the connection as a packet left it. */
typedef struct {
  int64_t number, delivered, lost, delivered_time, first_send_time, tx_in_flight;
  bool is_app_limited, is_in_flight;
} Sent;

/* §4.1.2.1.3. */
typedef struct {
  int64_t delivery_rate, delivered, prior_delivered, newly_acked, tx_in_flight, lost, rtt;
  bool is_app_limited;
} Sample;

typedef struct {
  int64_t mss, initial_cwnd, now, inflight, cwnd, pacing_rate;
  uint64_t random;
  int state;

  /* The sampler. A packet's place in `sent` is its number, modulo `slots`. */
  Sent* sent;
  int64_t slots, next_number, delivered, lost, delivered_time, first_send_time, app_limited;
  int64_t lifetime_min_rtt;
  /* The window held the sender back in this round, and in the one before. */
  bool is_cwnd_limited, was_cwnd_limited;

  int64_t round_count, next_round_delivered;
  bool round_start;

  /* The model. Each filter keeps a maximum for each of its time slots. */
  int64_t max_bw_filter[2], bw_shortterm, inflight_longterm, inflight_shortterm;
  int64_t min_rtt, min_rtt_stamp;
  int64_t extra_acked_filter[EXTRA_ACKED_FILTER_LEN], extra_acked_start, extra_acked_delivered;

  int64_t full_bw, full_bw_count, drain_start_round;
  bool full_bw_now, full_bw_reached;

  int64_t cycle_stamp, bw_probe_wait, rounds_since_probe_up;
  int64_t bw_probe_up_rounds, bw_probe_up_acked, probe_up_acked_per_inc;
  bool is_bw_probe_stopping, check_probe_loss, prev_probe_too_high, prev_probe_precautionary;

  int64_t probe_rtt_cwnd, probe_rtt_done_stamp, next_probe_rtt_round, probe_rtts_since_aging;
  bool probe_rtt_round_done, idle_restart;

  int64_t bw_latest, inflight_latest, loss_round_delivered, loss_events_in_round;
  bool is_loss_in_round, is_mark_in_round, loss_round_start;

  /* Recovery lasts until a packet from `recovery_end` on is acknowledged (RFC 9002 §7.3.2). */
  int64_t recovery_end, prior_cwnd;
  bool is_in_recovery;

  /* §5.5.11. Recovery was spurious if all that it lost, from packet `undo_from` on, arrives. */
  int64_t undo_from, undo_missing;
  int64_t undo_bw_shortterm, undo_inflight_shortterm, undo_inflight_longterm;
  int undo_phase;
} Bbr;

static int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t percent(int64_t value, int64_t gain) { return value * gain / 100; }

/* value * by / over. The product may not fit in 64 bits. */
static int64_t scaled(int64_t value, int64_t by, int64_t over) {
  __extension__ const __int128 result = (__int128)value * by / max(over, 1);
  return result < UNBOUNDED ? (int64_t)result : UNBOUNDED;
}

static int64_t random_below(Bbr* b, int64_t limit) {
  b->random = b->random * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(b->random >> 33) % limit;
}

/* The model, and what follows from it (§5.5, §5.6.4.2). */

static int64_t max_bw(const Bbr* b) { return max(b->max_bw_filter[0], b->max_bw_filter[1]); }
static int64_t bw(const Bbr* b) { return min(max_bw(b), b->bw_shortterm); }
static int64_t min_pipe_cwnd(const Bbr* b) { return 4 * b->mss; }

static bool is_in_probe_bw(const Bbr* b) {
  return b->state >= CUBICHECK_PROBE_BW_DOWN && b->state <= CUBICHECK_PROBE_BW_UP;
}

static int64_t bdp_multiple(const Bbr* b, int64_t rate, int gain) {
  return b->min_rtt == UNBOUNDED ? b->initial_cwnd
                                 : percent(scaled(rate, b->min_rtt, SECOND), gain);
}

/* §5.6.3, and the offload budget of QUIC (§5.5.8.2). */
static int64_t quantization_budget(const Bbr* b, int64_t volume) {
  const int64_t send_quantum = max(min(b->pacing_rate / 1000, 64 * 1024), 2 * b->mss);
  return max(max(volume, send_quantum), min_pipe_cwnd(b)) +
         (b->state == CUBICHECK_PROBE_BW_UP ? 2 * b->mss : 0);
}

static int64_t target_inflight(const Bbr* b) { return min(bdp_multiple(b, bw(b), 100), b->cwnd); }

static int64_t inflight_with_headroom(const Bbr* b) {
  if (b->inflight_longterm == UNBOUNDED) {
    return UNBOUNDED;
  }
  const int64_t headroom = max(b->mss, percent(b->inflight_longterm, HEADROOM));
  return max(b->inflight_longterm - headroom, min_pipe_cwnd(b));
}

static int64_t probe_rtt_cwnd(const Bbr* b) {
  const int64_t half = bdp_multiple(b, bw(b), cwnd_gains[CUBICHECK_PROBE_RTT]);
  return max(min(half, b->probe_rtt_cwnd), min_pipe_cwnd(b));
}

static int64_t extra_acked(const Bbr* b) {
  int64_t most = b->extra_acked_filter[b->round_count % EXTRA_ACKED_FILTER_LEN];
  for (int i = 0; b->full_bw_reached && i < EXTRA_ACKED_FILTER_LEN; ++i) {
    most = max(most, b->extra_acked_filter[i]);
  }
  return most;
}

static bool is_inflight_too_high(int64_t lost, int64_t tx_in_flight) {
  return lost > percent(tx_in_flight, LOSS_THRESH);
}

/* Changes of state (§5.3). */

static void start_round(Bbr* b) { b->next_round_delivered = b->delivered; }
static void mark_app_limited(Bbr* b) { b->app_limited = max(b->delivered + b->inflight, 1); }
static void reset_short_term_model(Bbr* b) { b->bw_shortterm = b->inflight_shortterm = UNBOUNDED; }
static void restore_cwnd(Bbr* b) { b->cwnd = max(b->cwnd, b->prior_cwnd); }

static void save_cwnd(Bbr* b) {
  const bool is_reduced = b->is_in_recovery || b->state == CUBICHECK_PROBE_RTT;
  b->prior_cwnd = is_reduced ? max(b->prior_cwnd, b->cwnd) : b->cwnd;
}

static void restart_full_bw(Bbr* b, int64_t baseline) {
  b->full_bw = baseline;
  b->full_bw_count = 0;
  b->full_bw_now = false;
}

static void start_down(Bbr* b) {
  b->is_loss_in_round = false;
  b->loss_events_in_round = b->bw_latest = b->inflight_latest = 0;
  b->probe_up_acked_per_inc = UNBOUNDED;
  b->rounds_since_probe_up = random_below(b, 2);
  b->bw_probe_wait = 2 * SECOND + random_below(b, SECOND);
  b->cycle_stamp = b->now;
  b->is_bw_probe_stopping = true;
  start_round(b);
  b->state = CUBICHECK_PROBE_BW_DOWN;
}

static void start_refill(Bbr* b) {
  reset_short_term_model(b);
  b->bw_probe_up_rounds = b->bw_probe_up_acked = 0;
  b->prev_probe_precautionary = b->is_bw_probe_stopping = false;
  start_round(b);
  b->state = CUBICHECK_PROBE_BW_REFILL;
}

static void raise_inflight_longterm_slope(Bbr* b) {
  b->probe_up_acked_per_inc = max(b->cwnd >> b->bw_probe_up_rounds, b->mss);
  b->bw_probe_up_rounds = min(b->bw_probe_up_rounds + 1, 30);
}

static void start_up(Bbr* b, const Sample* rs) {
  b->check_probe_loss = true;
  start_round(b);
  restart_full_bw(b, rs->delivery_rate);
  b->state = CUBICHECK_PROBE_BW_UP;
  raise_inflight_longterm_slope(b);
}

static void check_probe_rtt_done(Bbr* b) {
  if (b->probe_rtt_done_stamp == 0 || b->now <= b->probe_rtt_done_stamp) {
    return;
  }
  b->min_rtt_stamp = b->now;
#ifndef AS_DRAFTED
  /* Behind a long queue, the draft's next ProbeRTT would come within a round or two. */
  b->next_probe_rtt_round = b->round_count + ROUNDS_BETWEEN_PROBE_RTTS;
#endif
  restore_cwnd(b);
  reset_short_term_model(b);
  if (b->full_bw_reached) {
    start_down(b);
    b->state = CUBICHECK_PROBE_BW_CRUISE;
  } else {
    b->state = CUBICHECK_STARTUP;
  }
}

/* The steps of an ACK, in the order of §5.2.3. */

static void update_round(Bbr* b, const Sample* rs) {
  b->round_start = rs->prior_delivered >= b->next_round_delivered;
  if (b->round_start) {
    start_round(b);
    ++b->round_count;
    ++b->rounds_since_probe_up;
    b->extra_acked_filter[b->round_count % EXTRA_ACKED_FILTER_LEN] = 0;
    b->was_cwnd_limited = b->is_cwnd_limited;
    b->is_cwnd_limited = false;
  }
}

/* §5.5.5 and §5.5.10.3. */
static void update_congestion_signals(Bbr* b, const Sample* rs) {
  b->bw_latest = max(b->bw_latest, rs->delivery_rate);
  b->inflight_latest = max(b->inflight_latest, rs->delivered);
  b->loss_round_start = rs->prior_delivered >= b->loss_round_delivered;
  if (rs->delivery_rate >= max_bw(b) || !rs->is_app_limited) {
    b->max_bw_filter[1] = max(b->max_bw_filter[1], rs->delivery_rate);
  }
  if (!b->loss_round_start) {
    return;
  }
  b->loss_round_delivered = b->delivered;
  const bool is_probing = b->state == CUBICHECK_STARTUP || b->state == CUBICHECK_PROBE_BW_REFILL ||
                          b->state == CUBICHECK_PROBE_BW_UP;
  if (b->is_loss_in_round && !is_probing) {
    const int64_t rate = b->bw_shortterm == UNBOUNDED ? max_bw(b) : b->bw_shortterm;
    const int64_t volume = b->inflight_shortterm == UNBOUNDED ? b->cwnd : b->inflight_shortterm;
    b->bw_shortterm = max(b->bw_latest, percent(rate, BETA));
    b->inflight_shortterm = max(b->inflight_latest, percent(volume, BETA));
  }
  if (b->is_mark_in_round && !is_probing) {
    /* Marked packets still arrive, so only the floor of the window limits this cut. */
    b->inflight_shortterm = max(percent(b->cwnd, BETA), min_pipe_cwnd(b));
  }
  b->is_loss_in_round = b->is_mark_in_round = false;
}

/* §5.5.9. */
static void update_ack_aggregation(Bbr* b, const Sample* rs) {
  int64_t expected = scaled(bw(b), b->now - b->extra_acked_start, SECOND);
  if (b->extra_acked_delivered <= expected) {
    b->extra_acked_delivered = expected = 0;
    b->extra_acked_start = b->now;
  }
  b->extra_acked_delivered += rs->newly_acked;
  int64_t* slot = &b->extra_acked_filter[b->round_count % EXTRA_ACKED_FILTER_LEN];
  *slot = max(*slot, min(b->extra_acked_delivered - expected, b->cwnd));
}

/* §5.3.1.2. */
static void check_full_bw_reached(Bbr* b, const Sample* rs) {
  if (b->full_bw_now || !b->round_start || rs->is_app_limited) {
    return;
  }
  if (rs->delivery_rate >= percent(b->full_bw, 125)) {
    restart_full_bw(b, rs->delivery_rate);
  } else if (++b->full_bw_count >= 3) {
    b->full_bw_now = b->full_bw_reached = true;
  }
}

/* §5.3.1.3 and §5.3.2. */
static void check_startup_and_drain_done(Bbr* b, const Sample* rs) {
  if (!b->full_bw_reached && b->loss_round_start && b->is_in_recovery &&
      b->loss_events_in_round >= 6 && is_inflight_too_high(rs->lost, rs->tx_in_flight)) {
    b->full_bw_reached = true;
    b->undo_phase = CUBICHECK_STARTUP;
    b->inflight_longterm = max(bdp_multiple(b, bw(b), 100), b->inflight_latest);
  }
  if (b->state == CUBICHECK_STARTUP && b->full_bw_reached) {
    b->state = CUBICHECK_DRAIN;
    b->drain_start_round = b->round_count;
  }
  if (b->state == CUBICHECK_DRAIN &&
      (b->inflight <= quantization_budget(b, bdp_multiple(b, bw(b), 100)) ||
       b->round_count > b->drain_start_round + 3)) {
    start_down(b);
  }
}

/* §5.3.3.9, as are the next four. */
static bool is_held_by_inflight_longterm(const Bbr* b) {
  return (b->is_cwnd_limited || b->was_cwnd_limited) && b->cwnd >= b->inflight_longterm;
}

static void raise_inflight_longterm(Bbr* b, const Sample* rs) {
  b->inflight_longterm = max(b->inflight_longterm, rs->tx_in_flight);
  if (b->state != CUBICHECK_PROBE_BW_UP || !is_held_by_inflight_longterm(b)) {
    return;
  }
#ifndef AS_DRAFTED
  /* The draft asks only after the bound has risen, when it no longer holds the window. */
  restart_full_bw(b, rs->delivery_rate);
#endif
  b->bw_probe_up_acked += rs->newly_acked;
  b->inflight_longterm += b->bw_probe_up_acked / b->probe_up_acked_per_inc * b->mss;
  b->bw_probe_up_acked %= b->probe_up_acked_per_inc;
  if (b->round_start) {
    raise_inflight_longterm_slope(b);
  }
}

/* A filter takes a new time only with a sample, so it is never empty. */
static void age_max_bw(Bbr* b) {
  b->max_bw_filter[0] = b->max_bw_filter[1] > 0 ? b->max_bw_filter[1] : b->max_bw_filter[0];
  b->max_bw_filter[1] = 0;
  b->probe_rtts_since_aging = 0;
}

/* True if it has changed the state. */
static bool adapt_long_term_model(Bbr* b, const Sample* rs) {
  if (b->is_bw_probe_stopping && b->round_start) {
    b->check_probe_loss = b->is_bw_probe_stopping = false;
    if (is_in_probe_bw(b) && !rs->is_app_limited) {
      age_max_bw(b);
    }
    if (is_in_probe_bw(b) && b->prev_probe_precautionary && !b->prev_probe_too_high) {
      start_refill(b);
      return true;
    }
  }
  if (!is_inflight_too_high(rs->lost, rs->tx_in_flight) && b->inflight_longterm != UNBOUNDED) {
    raise_inflight_longterm(b, rs);
  }
  return false;
}

static bool is_time_to_go_down(Bbr* b, const Sample* rs) {
  if (b->prev_probe_too_high && b->inflight >= b->inflight_longterm) {
    b->prev_probe_precautionary = true;
    return true;
  }
  if (is_held_by_inflight_longterm(b)) {
    restart_full_bw(b, rs->delivery_rate);
  }
  return b->full_bw_now;
}

static void update_probe_bw_cycle_phase(Bbr* b, const Sample* rs) {
  if (!b->full_bw_reached || adapt_long_term_model(b, rs)) {
    return;
  }
  if (b->state == CUBICHECK_PROBE_BW_DOWN || b->state == CUBICHECK_PROBE_BW_CRUISE) {
    /* §5.3.3.8.3. */
    if (b->now > b->cycle_stamp + b->bw_probe_wait ||
        b->rounds_since_probe_up >= min(target_inflight(b) / b->mss, 63)) {
      start_refill(b);
    } else if (b->inflight <= inflight_with_headroom(b) &&
               b->inflight <= quantization_budget(b, bdp_multiple(b, max_bw(b), 100))) {
      b->state = CUBICHECK_PROBE_BW_CRUISE;
    }
  } else if (b->state == CUBICHECK_PROBE_BW_REFILL && b->round_start) {
    start_up(b, rs);
  } else if (b->state == CUBICHECK_PROBE_BW_UP && is_time_to_go_down(b, rs)) {
    b->prev_probe_too_high = false;
    start_down(b);
  }
}

/* §5.3.4.3, as is the next. */
static void handle_probe_rtt(Bbr* b) {
  mark_app_limited(b);
  if (b->probe_rtt_done_stamp == 0 && b->inflight <= probe_rtt_cwnd(b)) {
    b->probe_rtt_done_stamp = b->now + PROBE_RTT_DURATION;
    b->probe_rtt_round_done = false;
    start_round(b);
  } else if (b->probe_rtt_done_stamp != 0) {
    b->probe_rtt_round_done |= b->round_start;
    if (b->probe_rtt_round_done) {
      check_probe_rtt_done(b);
    }
  }
}

static void update_min_rtt(Bbr* b, const Sample* rs) {
  const bool has_expired =
      b->now > b->min_rtt_stamp + MIN_RTT_FILTER_LEN && b->round_count >= b->next_probe_rtt_round;
  if (has_expired) {
    b->probe_rtt_cwnd = bdp_multiple(b, bw(b), cwnd_gains[CUBICHECK_PROBE_RTT]);
  }
  if (rs->rtt < b->min_rtt || has_expired) {
    b->min_rtt = rs->rtt;
    b->min_rtt_stamp = b->now;
  }
  if (b->state != CUBICHECK_PROBE_RTT && has_expired && !b->idle_restart) {
    save_cwnd(b);
#ifndef AS_DRAFTED
    /* In the draft, ProbeRTT can cut short every cycle that would age max_bw. */
    if (!rs->is_app_limited && ++b->probe_rtts_since_aging > 1) {
      age_max_bw(b);
    }
#endif
    b->state = CUBICHECK_PROBE_RTT;
    b->probe_rtt_done_stamp = 0;
    b->is_bw_probe_stopping = true;
    start_round(b);
  }
  if (b->state == CUBICHECK_PROBE_RTT) {
    handle_probe_rtt(b);
  }
  b->idle_restart = false;
}

/* §5.6.2. */
static void init_pacing_rate(Bbr* b, int64_t rtt) {
  b->pacing_rate = percent(scaled(b->initial_cwnd, SECOND, rtt), pacing_gains[CUBICHECK_STARTUP]);
}

static void set_pacing_rate(Bbr* b, int gain) {
  const int64_t rate = percent(percent(bw(b), gain), 99);
  if (b->full_bw_reached || rate > b->pacing_rate) {
    b->pacing_rate = rate;
  }
}

/* §5.6.4.5 to §5.6.4.7. */
static void set_cwnd(Bbr* b, const Sample* rs) {
  const int64_t max_inflight =
      quantization_budget(b, bdp_multiple(b, bw(b), cwnd_gains[b->state]) + extra_acked(b));
  if (b->full_bw_reached) {
    b->cwnd = min(b->cwnd + rs->newly_acked, max_inflight);
  } else if (b->cwnd < max_inflight || b->delivered < b->initial_cwnd) {
    b->cwnd += rs->newly_acked;
  }
  int64_t cap = is_in_probe_bw(b) ? b->inflight_longterm : UNBOUNDED;
  if (b->state == CUBICHECK_PROBE_RTT) {
    cap = min(probe_rtt_cwnd(b), inflight_with_headroom(b));
  } else if (b->state == CUBICHECK_PROBE_BW_CRUISE) {
    cap = inflight_with_headroom(b);
  }
  b->cwnd = max(min(b->cwnd, min(cap, b->inflight_shortterm)), min_pipe_cwnd(b));
}

/* The sampler (§4.1.2). */

static Sent* slot_of(const Bbr* b, int64_t number) { return &b->sent[number & (b->slots - 1)]; }

static void double_slots(Bbr* b) {
  Sent* old = b->sent;
  b->slots *= 2;
  b->sent = calloc((size_t)b->slots, sizeof *b->sent);
  for (int64_t i = 0; i < b->slots / 2; ++i) {
    if (old[i].is_in_flight) {
      *slot_of(b, old[i].number) = old[i];
    }
  }
  free(old);
}

static Sent take(Bbr* b, const cubicheck_packet* packet) {
  Sent* sent = slot_of(b, packet->number);
  sent->is_in_flight = false;
  return *sent;
}

static Sample sample_of(Bbr* b, const cubicheck_event* frame) {
  Sample rs = {.rtt = frame->latest_rtt};
  Sent newest = {0};
  for (size_t i = 0; i < frame->packet_count; ++i) {
    newest = take(b, &frame->packets[i]);
    rs.newly_acked += frame->packets[i].bytes;
  }
  b->delivered += rs.newly_acked;
  b->delivered_time = b->now;
  b->first_send_time = frame->packets[frame->packet_count - 1].sent_at;
  if (b->delivered > b->app_limited) {
    b->app_limited = 0;
  }
  rs.prior_delivered = newest.delivered;
  rs.delivered = b->delivered - newest.delivered;
  rs.tx_in_flight = newest.tx_in_flight;
  rs.is_app_limited = newest.is_app_limited;
  rs.lost = b->lost - newest.lost;
  const int64_t interval =
      max(b->first_send_time - newest.first_send_time, b->now - newest.delivered_time);
  b->lifetime_min_rtt = min(b->lifetime_min_rtt, rs.rtt);
  if (interval >= b->lifetime_min_rtt) {
    rs.delivery_rate = scaled(rs.delivered, SECOND, interval);
  }
  return rs;
}

/* The events. */

static void on_send(Bbr* b, const cubicheck_packet* packet) {
  /* §5.4.1. */
  if (b->inflight == 0 && b->app_limited != 0) {
    b->idle_restart = true;
    b->extra_acked_start = b->now;
#ifndef AS_DRAFTED
    /* The draft restarts the interval, but not its count. */
    b->extra_acked_delivered = 0;
#endif
    if (is_in_probe_bw(b)) {
      set_pacing_rate(b, 100);
    } else if (b->state == CUBICHECK_PROBE_RTT) {
      check_probe_rtt_done(b);
    }
  }
  if (b->inflight == 0) {
    b->first_send_time = b->delivered_time = b->now;
  }
  b->inflight += packet->bytes;
  b->is_cwnd_limited |= b->inflight + b->mss > b->cwnd;
  b->next_number = packet->number + 1;
  while (slot_of(b, packet->number)->is_in_flight && b->slots < 1 << 22) {
    double_slots(b);
  }
  *slot_of(b, packet->number) = (Sent){.number = packet->number,
                                       .delivered = b->delivered,
                                       .lost = b->lost,
                                       .delivered_time = b->delivered_time,
                                       .first_send_time = b->first_send_time,
                                       .tx_in_flight = b->inflight,
                                       .is_app_limited = b->app_limited != 0,
                                       .is_in_flight = true};
}

/* §5.6.4.4 and §5.5.11.1. */
static void enter_recovery(Bbr* b, int64_t first_lost) {
  save_cwnd(b);
  b->is_in_recovery = true;
  b->recovery_end = b->next_number;
  b->undo_from = first_lost;
  b->undo_missing = b->undo_phase = 0;
  b->undo_bw_shortterm = b->bw_shortterm;
  b->undo_inflight_shortterm = b->inflight_shortterm;
  b->undo_inflight_longterm = b->inflight_longterm;
}

/* §5.5.10.2. */
static void on_lost_packet(Bbr* b, const cubicheck_packet* packet) {
  const Sent sent = take(b, packet);
  b->lost += packet->bytes;
  if (packet->number >= b->recovery_end) {
    enter_recovery(b, packet->number);
  }
  b->undo_missing += packet->number >= b->undo_from;
  if (!b->is_loss_in_round) {
    b->loss_round_delivered = b->delivered;
  }
  b->is_loss_in_round = true;
  ++b->loss_events_in_round;

  const int64_t lost = b->lost - sent.lost;
  if (!b->check_probe_loss || !is_inflight_too_high(lost, sent.tx_in_flight)) {
    return;
  }
  b->prev_probe_too_high = true;
  b->check_probe_loss = false;
  if (!sent.is_app_limited) {
    /* The flight at which the losses crossed the threshold. */
    const int64_t before = sent.tx_in_flight - packet->bytes;
    const int64_t prefix =
        (LOSS_THRESH * before - 100 * (lost - packet->bytes)) / (100 - LOSS_THRESH);
    b->inflight_longterm = max(before + prefix, percent(target_inflight(b), BETA));
  }
  if (b->state == CUBICHECK_PROBE_BW_UP) {
    b->undo_phase = CUBICHECK_PROBE_BW_UP;
    start_down(b);
  }
}

/* §5.5.11.2. */
static void on_late_packet(Bbr* b, const cubicheck_packet* packet) {
  if (packet->number < b->undo_from || --b->undo_missing != 0) {
    return;
  }
  /* ProbeRTT restores the window itself, as it ends. */
  const bool is_probing_rtt = b->state == CUBICHECK_PROBE_RTT;
  if (!is_probing_rtt) {
    restore_cwnd(b);
  }
  b->is_loss_in_round = b->is_in_recovery = false;
  restart_full_bw(b, 0);
  b->bw_shortterm = max(b->bw_shortterm, b->undo_bw_shortterm);
  b->inflight_shortterm = max(b->inflight_shortterm, b->undo_inflight_shortterm);
  b->inflight_longterm = max(b->inflight_longterm, b->undo_inflight_longterm);
  if (b->undo_phase == CUBICHECK_STARTUP) {
    b->full_bw_reached = false;
    b->state = is_probing_rtt ? b->state : CUBICHECK_STARTUP;
  } else if (b->undo_phase == CUBICHECK_PROBE_BW_UP && b->state != CUBICHECK_PROBE_BW_UP &&
             !is_probing_rtt) {
    start_refill(b);
  }
}

/* §3.7: a mark is congestion. It ends a probe at once, and cuts the window as its round ends. */
static void on_mark(Bbr* b) {
  b->is_mark_in_round = b->full_bw_reached = true;
  b->undo_from = UNBOUNDED;
  if (b->state == CUBICHECK_PROBE_BW_UP) {
    start_down(b);
  }
}

/* §5.6.4.4. */
static void on_timeout(Bbr* b) {
  save_cwnd(b);
  b->cwnd = min(b->cwnd, b->inflight + b->mss);
}

static void on_ack(Bbr* b, const cubicheck_event* frame) {
  if (b->min_rtt == UNBOUNDED) {
    init_pacing_rate(b, frame->smoothed_rtt);
  }
  const Sample rs = sample_of(b, frame);
  update_round(b, &rs);
  update_congestion_signals(b, &rs);
  update_ack_aggregation(b, &rs);
  check_full_bw_reached(b, &rs);
  check_startup_and_drain_done(b, &rs);
  update_probe_bw_cycle_phase(b, &rs);
  update_min_rtt(b, &rs);
  if (b->loss_round_start) {
    b->bw_latest = rs.delivery_rate;
    b->inflight_latest = rs.delivered;
    b->loss_events_in_round = 0;
  }
  /* Persistent congestion stands for TCP's timeout. */
  if (frame->persistent_congestion) {
    on_timeout(b);
  } else if (b->is_in_recovery &&
             frame->packets[frame->packet_count - 1].number >= b->recovery_end) {
    b->is_in_recovery = false;
    restore_cwnd(b);
  }
  set_pacing_rate(b, pacing_gains[b->state]);
  set_cwnd(b, &rs);
}

/* §5.2.1, and again on each new path (RFC 9000 §9.4). */
static void start_path(Bbr* b) {
  free(b->sent);
  *b = (Bbr){.mss = b->mss, .initial_cwnd = b->initial_cwnd, .now = b->now, .random = b->random};
  b->cwnd = b->probe_rtt_cwnd = b->initial_cwnd;
  b->min_rtt_stamp = b->extra_acked_start = b->now;
  b->state = CUBICHECK_STARTUP;
  b->slots = 64;
  b->sent = calloc((size_t)b->slots, sizeof *b->sent);
  b->min_rtt = b->lifetime_min_rtt = b->inflight_longterm = b->probe_up_acked_per_inc = UNBOUNDED;
  reset_short_term_model(b);
  init_pacing_rate(b, MILLISECOND);
}

/* The initial window keeps its packets, and the window its bytes. */
static void on_mss(Bbr* b, int64_t mss) {
  b->initial_cwnd = b->initial_cwnd / b->mss * mss;
  b->mss = mss;
  b->cwnd = max(b->cwnd, b->delivered == 0 ? b->initial_cwnd : mss);
}

static void forget(Bbr* b, const cubicheck_packet* packet) { take(b, packet); }

static void each(Bbr* b, void (*handle)(Bbr*, const cubicheck_packet*),
                 const cubicheck_packet* packets, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    handle(b, &packets[i]);
  }
}

static void on_event(void* self, const cubicheck_event* event) {
  Bbr* b = self;
  b->now = event->now;
  /* §4.1.2.4. */
  if (event->app_limited) {
    mark_app_limited(b);
  }
  if (event->kind == CUBICHECK_SEND || event->kind == CUBICHECK_MTU_PROBE) {
    on_send(b, event->packets);
    return;
  }
  b->inflight = event->bytes_in_flight;
  switch (event->kind) {
    case CUBICHECK_FRAME:
      each(b, on_lost_packet, event->lost, event->lost_count);
      if (event->marked) {
        on_mark(b);
      }
      on_ack(b, event);
      break;
    case CUBICHECK_LOSS:
      each(b, on_lost_packet, event->packets, event->packet_count);
      break;
    case CUBICHECK_RETRANSMISSION_TIMEOUT:
      each(b, on_lost_packet, event->packets, event->packet_count);
      on_timeout(b);
      break;
    case CUBICHECK_LATE_ACK:
      each(b, on_late_packet, event->packets, event->packet_count);
      break;
    case CUBICHECK_DISCARD:
    case CUBICHECK_MTU_PROBE_LOSS:
      each(b, forget, event->packets, event->packet_count);
      break;
    case CUBICHECK_MSS:
      on_mss(b, event->mss);
      break;
    case CUBICHECK_PATH:
      start_path(b);
      break;
    default:
      /* Probe timeouts, uncounted packets and the old path's say nothing about this path. */
      break;
  }
}

static void* create(const cubicheck_connection* connection) {
  Bbr* b = calloc(1, sizeof *b);
  b->mss = connection->mss;
  b->initial_cwnd = connection->initial_window;
  b->now = connection->now;
  b->random = (uint64_t)connection->seed;
  start_path(b);
  return b;
}

static void show_bound(cubicheck_state* state, const char* name, int64_t value) {
  cubicheck_show(state, name, NULL, value == UNBOUNDED ? CUBICHECK_UNSET : value);
}

static void observe(const void* self, cubicheck_state* state) {
  const Bbr* b = self;
  state->cwnd = b->cwnd;
  state->pacing_rate = b->pacing_rate;
  state->phase = b->state;
  show_bound(state, "max_bw", max_bw(b));
  show_bound(state, "min_rtt", b->min_rtt);
  show_bound(state, "bw_shortterm", b->bw_shortterm);
  show_bound(state, "inflight_longterm", b->inflight_longterm);
}

static void destroy(void* self) {
  free(((Bbr*)self)->sent);
  free(self);
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_PERSISTENT_CONGESTION |
                  CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_LATE_ACK | CUBICHECK_TAKES_PROBE_TIMEOUT |
                  CUBICHECK_TAKES_RETRANSMISSION_TIMEOUT | CUBICHECK_TAKES_DISCARD |
                  CUBICHECK_TAKES_MSS | CUBICHECK_TAKES_PATH | CUBICHECK_TAKES_UNCOUNTED |
                  CUBICHECK_TAKES_MTU_PROBE | CUBICHECK_TAKES_CLOCK | CUBICHECK_SHOWS_PACING_RATE |
                  CUBICHECK_SHOWS_PHASE | CUBICHECK_SHOWS_VARIABLES,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = destroy};
  return &controller;
}
