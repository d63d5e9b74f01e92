/* A congestion controller as a shared library, for `cubicheck --controller-lib`.
 *
 * Copy this file into your project and define cubicheck_get_controller. Times are microseconds
 * from the start of the connection, and sizes are bytes. What version 1 declares will not change.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CUBICHECK_CONTROLLER_H
#define CUBICHECK_CONTROLLER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUBICHECK_ABI_VERSION 1

/* cubicheck_controller.features: what the controller shows and takes beyond the basics. */
#define CUBICHECK_SHOWS_SSTHRESH 1U
#define CUBICHECK_SHOWS_RECOVERY_START 2U
#define CUBICHECK_TAKES_ECN 4U
#define CUBICHECK_TAKES_PERSISTENT_CONGESTION 8U

/* cubicheck_event.kind. The last two come only to a controller that takes them. */
#define CUBICHECK_SEND 0
#define CUBICHECK_ACK 1
#define CUBICHECK_LOSS 2
#define CUBICHECK_ECN 3
#define CUBICHECK_PERSISTENT_CONGESTION 4

/* A threshold or a recovery start that does not exist yet. */
#define CUBICHECK_UNSET INT64_MIN

typedef struct cubicheck_connection {
  int64_t mss;
  int64_t initial_window; /* in bytes */
  int64_t hystart;        /* 1 to use HyStart++, if the controller has it */
} cubicheck_connection;

typedef struct cubicheck_packet {
  int64_t number;
  int64_t sent_at;
  int64_t bytes;
} cubicheck_packet;

typedef struct cubicheck_event {
  int64_t kind;
  int64_t now;
  const cubicheck_packet* packets; /* oldest first; valid during the call */
  size_t packet_count;             /* at least 1 */
  int64_t bytes_in_flight;         /* after the event */
  int64_t latest_rtt;              /* of an ACK */
  int64_t min_rtt;                 /* of an ACK */
} cubicheck_event;

typedef struct cubicheck_state {
  int64_t cwnd;
  int64_t ssthresh;
  int64_t recovery_start;
} cubicheck_state;

/* Connections may run on several threads at once, so keep all state in what `create` returns. */
typedef struct cubicheck_controller {
  uint32_t abi_version; /* CUBICHECK_ABI_VERSION */
  uint32_t features;
  void* (*create)(const cubicheck_connection* connection);
  void (*on_event)(void* self, const cubicheck_event* event);
  /* Called after `create` and after each event, with every member CUBICHECK_UNSET. */
  void (*observe)(const void* self, cubicheck_state* state);
  void (*destroy)(void* self);
} cubicheck_controller;

__attribute__((visibility("default"))) const cubicheck_controller* cubicheck_get_controller(void);

#ifdef __cplusplus
}
#endif

#endif
