/* A congestion controller as a shared library, for `cubicheck --controller-lib`.
 *
 * Copy this file into your project and define cubicheck_get_controller. Times are microseconds,
 * and sizes are bytes. Nothing that a version declares will change: a later one only adds feature
 * bits, kinds of event, and members at the ends of the structures that cubicheck allocates.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CUBICHECK_CONTROLLER_H
#define CUBICHECK_CONTROLLER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cubicheck_controller.abi_version */
#define CUBICHECK_ABI_VERSION 1
#define CUBICHECK_ABI_VERSION_2 2
#define CUBICHECK_ABI_VERSION_3 3

/* cubicheck_controller.features: what the controller shows and takes beyond the basics. It gets
 * nothing that it does not ask for. */
#define CUBICHECK_SHOWS_SSTHRESH 1U
#define CUBICHECK_SHOWS_RECOVERY_START 2U
#define CUBICHECK_TAKES_ECN 4U
#define CUBICHECK_TAKES_PERSISTENT_CONGESTION 8U
/* These need version 2. */
#define CUBICHECK_TAKES_FRAMES 0x10U       /* FRAME in place of ACK; brings the next one too */
#define CUBICHECK_TAKES_SENDER_STATE 0x20U /* the members of cubicheck_event that say so */
#define CUBICHECK_TAKES_LATE_ACK 0x40U
#define CUBICHECK_TAKES_PROBE_TIMEOUT 0x80U
#define CUBICHECK_TAKES_RETRANSMISSION_TIMEOUT 0x100U
#define CUBICHECK_TAKES_DISCARD 0x200U
#define CUBICHECK_TAKES_MSS 0x400U
#define CUBICHECK_TAKES_PATH 0x800U       /* PATH and OLD_PATH_* */
#define CUBICHECK_TAKES_UNCOUNTED 0x1000U /* UNCOUNTED_* */
#define CUBICHECK_TAKES_MTU_PROBE 0x2000U /* MTU_PROBE and MTU_PROBE_LOSS */
#define CUBICHECK_TAKES_CLOCK 0x4000U     /* cubicheck_connection.now need not be 0 */
#define CUBICHECK_SHOWS_CAN_SEND 0x8000U
#define CUBICHECK_SHOWS_VARIABLES 0x10000U
#define CUBICHECK_SHOWS_PACING_RATE 0x20000U
#define CUBICHECK_SHOWS_PHASE 0x40000U
/* These need version 3. */
#define CUBICHECK_TAKES_RATE_SAMPLES 0x80000U     /* brings TAKES_FRAMES */
#define CUBICHECK_SHOWS_RECOVERY_PACKET 0x100000U /* in place of SHOWS_RECOVERY_START */
/* With frames: a PERSISTENT_CONGESTION event may follow a timer's LOSS. */
#define CUBICHECK_TAKES_TIMER_PERSISTENT_CONGESTION 0x200000U

/* cubicheck_event.kind, and what its packets are. Every controller gets SEND, LOSS, and one of ACK
 * and FRAME. */
#define CUBICHECK_SEND 0
#define CUBICHECK_ACK 1
#define CUBICHECK_LOSS 2                   /* with frames, only a timer's */
#define CUBICHECK_ECN 3                    /* the newest of the ACK that follows */
#define CUBICHECK_PERSISTENT_CONGESTION 4  /* the newest of the loss before */
#define CUBICHECK_LATE_ACK 5               /* declared lost, and acknowledged after all */
#define CUBICHECK_PROBE_TIMEOUT 6          /* none; the probes follow, whatever the window */
#define CUBICHECK_RETRANSMISSION_TIMEOUT 7 /* TCP's: the whole flight, which is lost */
#define CUBICHECK_DISCARD 8                /* out of the flight, since their keys are gone */
#define CUBICHECK_MSS 9                    /* none; `mss` is new */
#define CUBICHECK_PATH 10                  /* the old path's flight, which no longer counts */
#define CUBICHECK_OLD_PATH_ACK 11
#define CUBICHECK_OLD_PATH_LOSS 12
#define CUBICHECK_UNCOUNTED_SEND 13 /* never in flight, as a packet with only an ACK */
#define CUBICHECK_UNCOUNTED_ACK 14
#define CUBICHECK_UNCOUNTED_LOSS 15
#define CUBICHECK_MTU_PROBE 16 /* in flight, and acknowledged as any other */
#define CUBICHECK_MTU_PROBE_LOSS 17
#define CUBICHECK_FRAME 64 /* those that one ACK frame acknowledges */

/* cubicheck_state.phase: BBR's states. PROBE_BW stands for the four after it, if a design does not
 * tell them apart. */
#define CUBICHECK_STARTUP 1
#define CUBICHECK_DRAIN 2
#define CUBICHECK_PROBE_BW 3
#define CUBICHECK_PROBE_BW_DOWN 4
#define CUBICHECK_PROBE_BW_CRUISE 5
#define CUBICHECK_PROBE_BW_REFILL 6
#define CUBICHECK_PROBE_BW_UP 7
#define CUBICHECK_PROBE_RTT 8

/* A threshold, a time or a number that does not exist yet. */
#define CUBICHECK_UNSET INT64_MIN
/* As a pacing rate: nothing is paced for now. No overflow or NaN gives this value. */
#define CUBICHECK_UNPACED (INT64_MIN + 1)

typedef struct cubicheck_connection {
  int64_t mss;
  int64_t initial_window; /* in bytes */
  int64_t hystart;        /* 1 to use HyStart++, if the controller has it */
  int64_t now;            /* version 2 */
  int64_t seed;           /* version 2: from 0 to 2^32 - 1, for all of its random choices */
  int64_t max_ack_delay;  /* version 3: the peer's (RFC 9000 section 18.2) */
} cubicheck_connection;

typedef struct cubicheck_packet {
  int64_t number;
  int64_t sent_at;
  int64_t bytes;
} cubicheck_packet;

/* The rate sample of draft-ietf-ccwg-bbr, for the newest packet that a FRAME acknowledges. */
typedef struct cubicheck_rate_sample {
  int64_t delivered;       /* since that packet was sent */
  int64_t prior_delivered; /* total_delivered when it was sent */
  int64_t interval;        /* the time that `delivered` took */
  int64_t delivery_rate;   /* bytes a second; 0 if `interval` is under min_rtt */
  int64_t is_app_limited;  /* 1 if it was sent in an application-limited phase */
  int64_t tx_in_flight;    /* the bytes in flight just after it was sent */
  int64_t lost;            /* since it was sent, with this frame's losses */
  int64_t newly_acked;     /* by this frame */
  int64_t newly_lost;      /* by this frame */
} cubicheck_rate_sample;

/* The same for one lost packet. Its `lost` counts up to and including that packet. */
typedef struct cubicheck_loss_sample {
  int64_t prior_delivered;
  int64_t is_app_limited;
  int64_t tx_in_flight;
  int64_t lost;
} cubicheck_loss_sample;

typedef struct cubicheck_event {
  int64_t kind;
  int64_t now;
  const cubicheck_packet* packets; /* oldest first; valid during the call */
  size_t packet_count;             /* at least 1, but for PROBE_TIMEOUT, MSS and PATH */
  int64_t bytes_in_flight;         /* after the event */
  int64_t latest_rtt;              /* of an ACK or a FRAME */
  int64_t min_rtt;                 /* of an ACK or a FRAME */

  /* Version 2 from here on. */
  int64_t mss;
  int64_t count; /* of a timeout: 1 for the first since an ACK */

  /* The rest of a FRAME. Handle its parts in your stack's own order. */
  const cubicheck_packet* lost; /* oldest first */
  size_t lost_count;
  int64_t marked;                /* 1 if the ECN-CE count rose; with TAKES_ECN */
  int64_t persistent_congestion; /* 1 if `lost` amounts to it; with TAKES_PERSISTENT_CONGESTION */

  /* The sender's state. The RTTs are RFC 9002's, with this event's sample. */
  int64_t smoothed_rtt;
  int64_t rtt_variation;
  int64_t ack_delay;
  int64_t prior_in_flight; /* before the event */
  int64_t cwnd_limited;    /* 1 if the window had no room for a packet before the event */
  int64_t app_limited;     /* 1 if it had room, and the sender had run out of data */

  /* Version 3 from here on, with TAKES_RATE_SAMPLES. The first three are after the event. */
  int64_t total_delivered;
  int64_t total_lost;
  int64_t in_app_limited_phase;      /* 1 if a packet sent now gives an app-limited sample */
  cubicheck_rate_sample rate_sample; /* of a FRAME */
  /* One for each of a FRAME's `lost`, or of the `packets` of a LOSS or RETRANSMISSION_TIMEOUT. */
  const cubicheck_loss_sample* loss_samples;
  size_t loss_sample_count;
} cubicheck_event;

#define CUBICHECK_MAX_VARIABLES 32

/* Its strings must last until the next call. */
typedef struct cubicheck_variable {
  const char* name;
  const char* text; /* null for a number */
  int64_t number;
} cubicheck_variable;

typedef struct cubicheck_state {
  int64_t cwnd;
  int64_t ssthresh;
  int64_t recovery_start;

  /* Version 2 from here on. */
  int64_t can_send;              /* if set, the sender obeys it in place of the window's room */
  cubicheck_variable* variables; /* room for CUBICHECK_MAX_VARIABLES */
  size_t variable_count;         /* starts at 0 */
  int64_t pacing_rate;           /* bytes a second, which the sender obeys, or CUBICHECK_UNPACED */
  int64_t phase;

  /* Version 3 from here on. */
  int64_t recovery_packet;  /* the largest number that counts as sent in recovery */
  int64_t mark_app_limited; /* with TAKES_RATE_SAMPLES: 1 starts an application-limited phase */
} cubicheck_state;

/* For `observe`: shows one of your own variables, as `text` or, if that is null, as `number`. */
static inline void cubicheck_show(cubicheck_state* state, const char* name, const char* text,
                                  int64_t number) {
  if (state->variable_count < CUBICHECK_MAX_VARIABLES) {
    const cubicheck_variable variable = {name, text, number};
    state->variables[state->variable_count++] = variable;
  }
}

/* Several connections may be open at once, on one thread or several, so keep all state in what
 * `create` returns. */
typedef struct cubicheck_controller {
  uint32_t abi_version;
  uint32_t features;
  void* (*create)(const cubicheck_connection* connection);
  void (*on_event)(void* self, const cubicheck_event* event);
  /* Called after `create` and after each event, with every value CUBICHECK_UNSET. */
  void (*observe)(const void* self, cubicheck_state* state);
  void (*destroy)(void* self);
} cubicheck_controller;

__attribute__((visibility("default"))) const cubicheck_controller* cubicheck_get_controller(void);

#ifdef __cplusplus
}
#endif

#endif
