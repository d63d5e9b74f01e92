/* Hands cubicheck's calls to the four functions that reno.go exports. Copy it as it is, and edit
 * the features. C may not keep a Go pointer, so `self` is a cgo.Handle. */

#include "_cgo_export.h"

static void* create(const cubicheck_connection* connection) {
  return (void*)goCreate((cubicheck_connection*)connection);
}
static void on_event(void* self, const cubicheck_event* event) {
  goOnEvent((uintptr_t)self, (cubicheck_event*)event);
}
static void observe(const void* self, cubicheck_state* state) { goObserve((uintptr_t)self, state); }
static void destroy(void* self) { goDestroy((uintptr_t)self); }

const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller controller = {
      .abi_version = CUBICHECK_ABI_VERSION_2,
      .features = CUBICHECK_TAKES_FRAMES | CUBICHECK_TAKES_ECN |
                  CUBICHECK_TAKES_PERSISTENT_CONGESTION | CUBICHECK_SHOWS_SSTHRESH |
                  CUBICHECK_SHOWS_RECOVERY_START | CUBICHECK_SHOWS_VARIABLES,
      .create = create,
      .on_event = on_event,
      .observe = observe,
      .destroy = destroy};
  return &controller;
}
