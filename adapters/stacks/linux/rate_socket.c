/* Plays the TCP socket around a Linux module that has `cong_control`, such as tcp_bbr.c, for
 * `--controller-lib`. Delivery rates come from the kernel's own sampler. scripts/linux-controller
 * compiles it, and puts the kernel's files where it finds them. */

#include <stdlib.h>

#include "cubicheck_controller.h"
#include "rate_kernel.h"

#include "win_minmax.h"

#include "tcp_rate.c"
#include "win_minmax.c"
#include KERNEL_MODULE

typedef struct {
  struct sk_buff skb;
  int64_t number;
  /* The latest recovery for whose end its data must arrive, if it is a retransmission. */
  int64_t repairs;
  bool is_in_flight;
} Segment;

typedef struct {
  struct tcp_sock tcp;
  u64 random;
  /* A packet's place is its number, modulo `slots`. */
  Segment* sent;
  int64_t slots, next_number;
  /* TCP's recovery lasts until all the data that was sent before it has arrived. The events do not
   * say which packets repeat data, but a sender repeats what it lost before anything else. */
  int64_t recovery, high_number, old_missing, old_to_resend;
  /* TCP would have found on an ACK what a QUIC sender leaves to its timer. */
  u32 lost_by_last_ack;
} RateSocket;

/* To the kernel, a time of 0 is no time. */
static u64 stamp_at(int64_t now) { return (u64)now + USEC_PER_SEC; }

static void set_clock(RateSocket* s, int64_t now) {
  s->tcp.tcp_mstamp = stamp_at(now);
  s->tcp.tcp_wstamp_ns = s->tcp.tcp_clock_cache = stamp_at(now) * NSEC_PER_USEC;
  tcp_jiffies32 = jiffies_at(now);
  random_state = &s->random;
}

static void enter(RateSocket* s, u8 state) {
  if (module_ops->set_state) {
    module_ops->set_state(&s->tcp.sock, state);
  }
  s->tcp.icsk_ca_state = state;
}

static Segment* slot_of(const RateSocket* s, int64_t number) {
  return &s->sent[number & (s->slots - 1)];
}

static void double_slots(RateSocket* s) {
  Segment* old = s->sent;
  s->slots *= 2;
  s->sent = calloc((size_t)s->slots, sizeof *s->sent);
  for (int64_t i = 0; i < s->slots / 2; ++i) {
    if (old[i].is_in_flight) {
      *slot_of(s, old[i].number) = old[i];
    }
  }
  free(old);
}

/* Takes a packet out of the flight, and tells whether recovery waits for its data. */
static bool take(RateSocket* s, const cubicheck_packet* packet) {
  Segment* segment = slot_of(s, packet->number);
  segment->is_in_flight = false;
  --s->tcp.packets_out;
  return s->old_missing > 0 && (packet->number < s->high_number || segment->repairs == s->recovery);
}

static void on_send(RateSocket* s, const cubicheck_event* event) {
  struct sock* sk = &s->tcp.sock;
  if (event->app_limited) {
    tcp_rate_check_app_limited(sk);
  }
  if (s->tcp.packets_out == 0 && module_ops->cwnd_event) {
    module_ops->cwnd_event(sk, CA_EVENT_TX_START);
  }
  const int64_t number = event->packets[0].number;
  while (slot_of(s, number)->is_in_flight && s->slots < 1 << 22) {
    double_slots(s);
  }
  Segment* segment = slot_of(s, number);
  *segment = (Segment){.skb = {.sent_us = stamp_at(event->now), .end_seq = (u32)number},
                       .number = number,
                       .repairs = s->old_to_resend > 0 ? s->recovery : 0,
                       .is_in_flight = true};
  tcp_rate_skb_sent(sk, &segment->skb);
  s->old_to_resend -= s->old_to_resend > 0;
  s->tcp.lost_out -= s->tcp.lost_out > 0;
  ++s->tcp.packets_out;
  s->next_number = number + 1;
}

static void mark_lost(RateSocket* s, const cubicheck_packet* packets, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    s->old_to_resend += take(s, &packets[i]);
  }
  s->tcp.lost += (u32)count;
  s->tcp.lost_out += (u32)count;
}

static void begin_recovery(RateSocket* s, u8 state) {
  if (s->tcp.icsk_ca_state == TCP_CA_Open) {
    s->tcp.prior_cwnd = s->tcp.snd_cwnd;
    s->tcp.snd_ssthresh = module_ops->ssthresh(&s->tcp.sock);
  }
  if (state == TCP_CA_Loss) {
    s->tcp.snd_cwnd = s->tcp.packets_out + 1;
  }
  ++s->recovery;
  s->high_number = s->next_number;
  s->old_to_resend = s->tcp.lost_out;
  s->old_missing = s->tcp.packets_out + s->tcp.lost_out;
  enter(s, state);
}

static void update_recovery(RateSocket* s) {
  if (s->tcp.icsk_ca_state != TCP_CA_Open && s->old_missing == 0) {
    enter(s, TCP_CA_Open);
  }
  if (s->tcp.icsk_ca_state == TCP_CA_Open && s->tcp.lost_out > 0) {
    begin_recovery(s, TCP_CA_Recovery);
  }
}

/* In the order of tcp_ack. */
static void on_frame(RateSocket* s, const cubicheck_event* frame) {
  struct sock* sk = &s->tcp.sock;
  struct rate_sample rs = {.prior_in_flight = s->tcp.packets_out,
                           .rtt_us = min(frame->latest_rtt, INT32_MAX)};
  for (size_t i = 0; i < frame->packet_count; ++i) {
    s->old_missing -= take(s, &frame->packets[i]);
    ++s->tcp.delivered;
    tcp_rate_skb_delivered(sk, &slot_of(s, frame->packets[i].number)->skb, &rs);
  }
  s->tcp.min_rtt_us = min(s->tcp.min_rtt_us, (u32)rs.rtt_us);
  s->tcp.srtt_us = (u32)min(frame->smoothed_rtt << 3, UINT32_MAX);
  mark_lost(s, frame->lost, frame->lost_count);
  /* A QUIC sender knows only now that TCP's timer would have fired. */
  if (frame->persistent_congestion) {
    begin_recovery(s, TCP_CA_Loss);
  }
  update_recovery(s);
  tcp_rate_gen(sk, (u32)frame->packet_count, s->tcp.lost - s->lost_by_last_ack, false, &rs);
  s->lost_by_last_ack = s->tcp.lost;
  module_ops->cong_control(sk, &rs);
}

static void on_event(void* self, const cubicheck_event* event) {
  RateSocket* s = self;
  set_clock(s, event->now);
  switch (event->kind) {
    case CUBICHECK_SEND:
      on_send(s, event);
      break;
    case CUBICHECK_FRAME:
      on_frame(s, event);
      break;
    case CUBICHECK_LOSS:
      mark_lost(s, event->packets, event->packet_count);
      update_recovery(s);
      break;
    case CUBICHECK_RETRANSMISSION_TIMEOUT:
      mark_lost(s, event->packets, event->packet_count);
      s->lost_by_last_ack = s->tcp.lost;
      begin_recovery(s, TCP_CA_Loss);
      break;
  }
}

static void* create(const cubicheck_connection* connection) {
  /* A socket may take a module at any age. The seed picks one: new, or about to pass 2^31 or 2^32
   * packets, or between them. */
  static const u32 ages[] = {1, 1, 1, 1, 0x7FFFFF00, 0x80000100, 0xC0000000, 0xFFFFFF00};
  const u32 delivered = ages[connection->seed % 8];
  RateSocket* s = malloc(sizeof *s);
  *s = (RateSocket){.tcp = {.sock = {.sk_max_pacing_rate = ULONG_MAX, .sk_pacing_shift = 10},
                            .snd_cwnd = (u32)(connection->initial_window / connection->mss),
                            .snd_cwnd_clamp = UINT32_MAX,
                            .mss_cache = (u32)connection->mss,
                            .min_rtt_us = UINT32_MAX,
                            .delivered = delivered,
                            .app_limited = delivered},
                    .random = (u64)connection->seed,
                    .sent = calloc(64, sizeof *s->sent),
                    .slots = 64};
  set_clock(s, connection->now);
  module_ops->init(&s->tcp.sock);
  return s;
}

static void observe(const void* self, cubicheck_state* state) {
  const RateSocket* s = self;
  state->cwnd = (int64_t)s->tcp.snd_cwnd * s->tcp.mss_cache;
  state->pacing_rate = (int64_t)s->tcp.sock.sk_pacing_rate;
  cubicheck_show(state, "ca_state", ca_state_names[s->tcp.icsk_ca_state], 0);
#ifdef CYCLE_LEN
  const struct bbr* bbr = inet_csk_ca(s);
  static const int modes[] = {[BBR_STARTUP] = CUBICHECK_STARTUP,
                              [BBR_DRAIN] = CUBICHECK_DRAIN,
                              [BBR_PROBE_BW] = CUBICHECK_PROBE_BW_CRUISE,
                              [BBR_PROBE_RTT] = CUBICHECK_PROBE_RTT};
  state->phase = modes[bbr->mode % 4];
  if (bbr->mode == BBR_PROBE_BW && !bbr->lt_use_bw && bbr->cycle_idx < 2) {
    state->phase = bbr->cycle_idx == 0 ? CUBICHECK_PROBE_BW_UP : CUBICHECK_PROBE_BW_DOWN;
  }
  cubicheck_show(state, "min_rtt_us", NULL, bbr->min_rtt_us);
  cubicheck_show(state, "lt_use_bw", NULL, bbr->lt_use_bw);
#endif
}

static void destroy(void* self) {
  free(((RateSocket*)self)->sent);
  free(self);
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_SHOWS_PACING_RATE | CUBICHECK_SHOWS_PHASE | CUBICHECK_SHOWS_VARIABLES |
                  CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_PERSISTENT_CONGESTION |
                  CUBICHECK_TAKES_RETRANSMISSION_TIMEOUT | CUBICHECK_TAKES_CLOCK,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = destroy};
  return module_ops != NULL ? &controller : NULL;
}
