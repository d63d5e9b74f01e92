/* Plays the TCP socket around a Linux congestion control module, for `--controller-lib`.
 * scripts/linux-controller compiles it, and names the two files of the kernel's that it includes.
 */

#include <stdlib.h>

#include "cubicheck_controller.h"
#include "kernel.h"

#include KERNEL_HELPERS
#include KERNEL_MODULE

const char cubicheck_assumption[] =
    "The socket is cubicheck's glue, not the kernel's. It decides when recovery begins and ends, "
    "and applies the cut, so what is proved of the window rests on it.";

/* A packet's number serves as its sequence number. */
typedef struct {
  struct tcp_sock tcp;
  int64_t mss, now, next_number;
  /* The socket counts whole segments, and carries the rest over. */
  int64_t uncounted_bytes;
  u8 state;
  /* Of the latest reduction: the first packet sent after it, and what an undo needs. */
  int64_t high_seq, undo_from, losses_to_undo;
  u32 prior_ssthresh;
} Socket;

static void set_clock(Socket* s, int64_t now) {
  s->now = now;
  s->tcp.tcp_mstamp = (u64)now;
  tcp_jiffies32 = jiffies_at(now);
}

static void notify(Socket* s, enum tcp_ca_event event) {
  if (module_ops->cwnd_event) {
    module_ops->cwnd_event(&s->tcp.sock, event);
  }
}

static void enter(Socket* s, u8 state) {
  if (module_ops->set_state) {
    module_ops->set_state(&s->tcp.sock, state);
  }
  s->state = state;
}

static void lower_threshold(Socket* s, int64_t first_lost) {
  s->tcp.prior_cwnd = s->tcp.snd_cwnd;
  s->prior_ssthresh = s->tcp.snd_ssthresh;
  s->tcp.snd_ssthresh = module_ops->ssthresh(&s->tcp.sock);
  s->undo_from = first_lost;
  s->losses_to_undo = 0;
}

/* The kernel's PRR reaches the threshold by the end of recovery. This goes there at once. */
static void on_congestion(Socket* s, const cubicheck_packet* packets, size_t count, u8 state) {
  if (packets[count - 1].number >= s->high_seq) {
    lower_threshold(s, packets[0].number);
    s->tcp.snd_cwnd = s->tcp.snd_ssthresh;
    s->tcp.snd_cwnd_cnt = 0;
    s->high_seq = s->next_number;
    enter(s, state);
  }
  if (state == TCP_CA_CWR) {
    s->undo_from = INT64_MAX; /* A mark is never spurious. */
  }
  for (size_t i = 0; i < count; ++i) {
    s->losses_to_undo += packets[i].number >= s->undo_from;
  }
}

static void on_timeout(Socket* s, const cubicheck_event* event) {
  if (s->state == TCP_CA_Open || (s->state == TCP_CA_Loss && event->count == 1)) {
    lower_threshold(s, event->packets[0].number);
    notify(s, CA_EVENT_LOSS);
  }
  s->losses_to_undo += (int64_t)event->packet_count;
  s->tcp.snd_cwnd = 1;
  s->tcp.snd_cwnd_cnt = 0;
  s->high_seq = s->next_number;
  enter(s, TCP_CA_Loss);
}

static void on_late_ack(Socket* s, const cubicheck_event* event) {
  for (size_t i = 0; i < event->packet_count; ++i) {
    if (event->packets[i].number >= s->undo_from && --s->losses_to_undo == 0) {
      s->tcp.snd_cwnd = module_ops->undo_cwnd(&s->tcp.sock);
      s->tcp.snd_ssthresh = max(s->tcp.snd_ssthresh, s->prior_ssthresh);
      s->undo_from = INT64_MAX;
      enter(s, TCP_CA_Open);
    }
  }
}

/* In the order of tcp_ack: the sample, then the state of recovery, then growth. */
static void on_frame(Socket* s, const cubicheck_event* frame) {
  const cubicheck_packet* newest = &frame->packets[frame->packet_count - 1];
  s->tcp.snd_una = max(s->tcp.snd_una, (u32)newest->number + 1);
  if (module_ops->pkts_acked) {
    const struct ack_sample sample = {(u32)frame->packet_count,
                                      (s32)min(frame->latest_rtt, INT32_MAX),
                                      (u32)frame->prior_in_flight};
    module_ops->pkts_acked(&s->tcp.sock, &sample);
  }
  if (frame->lost_count > 0) {
    on_congestion(s, frame->lost, frame->lost_count, TCP_CA_Recovery);
  }
  if (frame->marked) {
    on_congestion(s, newest, 1, TCP_CA_CWR);
  }
  if (newest->number < s->high_seq) {
    return;
  }
  if (s->state != TCP_CA_Open) {
    notify(s, CA_EVENT_COMPLETE_CWR);
    enter(s, TCP_CA_Open);
  }
  for (size_t i = 0; i < frame->packet_count; ++i) {
    s->uncounted_bytes += frame->packets[i].number >= s->high_seq ? frame->packets[i].bytes : 0;
  }
  const u32 segments = (u32)(s->uncounted_bytes / s->mss);
  s->uncounted_bytes %= s->mss;
  s->tcp.is_cwnd_limited = !frame->app_limited;
  if (segments > 0) {
    module_ops->cong_avoid(&s->tcp.sock, s->tcp.snd_una, segments);
  }
}

static void on_event(void* self, const cubicheck_event* event) {
  Socket* s = self;
  set_clock(s, event->now);
  switch (event->kind) {
    case CUBICHECK_SEND:
      if (event->prior_in_flight == 0) {
        notify(s, CA_EVENT_TX_START);
      }
      s->tcp.lsndtime = tcp_jiffies32;
      s->next_number = event->packets[0].number + 1;
      s->tcp.snd_nxt = (u32)s->next_number;
      break;
    case CUBICHECK_FRAME:
      on_frame(s, event);
      break;
    case CUBICHECK_LOSS:
      on_congestion(s, event->packets, event->packet_count, TCP_CA_Recovery);
      break;
    case CUBICHECK_RETRANSMISSION_TIMEOUT:
      on_timeout(s, event);
      break;
    case CUBICHECK_LATE_ACK:
      on_late_ack(s, event);
      break;
  }
}

static void* create(const cubicheck_connection* connection) {
  Socket* s = malloc(sizeof *s);
  *s = (Socket){.tcp = {.snd_cwnd = (u32)(connection->initial_window / connection->mss),
                        .snd_cwnd_clamp = UINT32_MAX,
                        .snd_ssthresh = TCP_INFINITE_SSTHRESH,
                        .lsndtime = jiffies_at(connection->now)},
                .mss = connection->mss,
                .undo_from = INT64_MAX};
  set_clock(s, connection->now);
  if (module_ops->init) {
    module_ops->init(&s->tcp.sock);
  }
  return s;
}

static void observe(const void* self, cubicheck_state* state) {
  const Socket* s = self;
  state->cwnd = s->tcp.snd_cwnd * s->mss;
  if (s->tcp.snd_ssthresh < TCP_INFINITE_SSTHRESH) {
    state->ssthresh = s->tcp.snd_ssthresh * s->mss;
  }
  cubicheck_show(state, "ca_state", ca_state_names[s->state], 0);
#ifdef BICTCP_HZ
  const struct bictcp* ca = inet_csk_ca(s);
  const int64_t jiffy = s->now / USEC_PER_JIFFY + (s32)(ca->epoch_start - jiffies_at(s->now));
  cubicheck_show(state, "epoch_start", NULL,
                 ca->epoch_start != 0 ? jiffy * USEC_PER_JIFFY : CUBICHECK_UNSET);
  cubicheck_show(state, "last_max_cwnd", NULL, ca->last_max_cwnd);
#endif
}

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_SHOWS_SSTHRESH | CUBICHECK_SHOWS_VARIABLES | CUBICHECK_TAKES_FRAMES |
                  CUBICHECK_TAKES_ECN | CUBICHECK_TAKES_RETRANSMISSION_TIMEOUT |
                  CUBICHECK_TAKES_LATE_ACK | CUBICHECK_TAKES_CLOCK,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = free};
  /* The module refuses to register if its parameters are out of range. */
  return module_ops != NULL ? &controller : NULL;
}
