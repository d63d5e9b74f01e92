// A controller that goes wrong at a connection's first loss, in the way that $FAULT names.

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <thread>

#include "adapters/cubicheck_controller.h"

namespace {

bool is_fault(std::string_view name) {
  static const char* const chosen = std::getenv("FAULT");
  return chosen != nullptr && name == chosen;
}

int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

void on_event(void* self, const cubicheck_event* event) {
  if (event->kind != CUBICHECK_LOSS) {
    return;
  }
  if (is_fault("abort")) {
    static_cast<void>(std::fputs("assertion failed: no losses\n", stderr));
    std::abort();
  }
  // The probes lose no packet of this size.
  const bool is_short = event->packets[0].bytes > 1 && event->packets[0].bytes < 1'200;
  if (is_fault("segfault") || (is_fault("rare-segfault") && is_short)) {
    static_cast<void>(std::raise(SIGSEGV));
  } else if (is_fault("stack")) {
    recurse(0);
  } else if (is_fault("exit")) {
    std::exit(0);
  } else if (is_fault("_exit")) {
    _exit(0);
  } else if (is_fault("exit_group")) {
    syscall(SYS_exit_group, 1);
  } else if (is_fault("kill")) {
    static_cast<void>(std::raise(SIGKILL));
  } else if (is_fault("thread")) {
    std::thread{[] { std::exit(0); }}.join();
  } else if (is_fault("hang")) {
    pause();
  } else if (is_fault("throw")) {
    throw std::runtime_error{"no losses"};
  } else if (is_fault("silence")) {
    *static_cast<int64_t*>(self) = CUBICHECK_UNSET;
  } else if (is_fault("global")) {
    static int64_t losses_of_all_connections = 0;
    *static_cast<int64_t*>(self) += ++losses_of_all_connections;
  } else if (is_fault("wrap")) {
    *static_cast<int64_t*>(self) = -1;
  }
}

}  // namespace

const cubicheck_controller* cubicheck_get_controller() {
  static const cubicheck_controller controller{
      is_fault("version") ? 99U : CUBICHECK_ABI_VERSION,
      is_fault("features") ? CUBICHECK_TAKES_FRAMES : 0,
      [](const cubicheck_connection* connection) -> void* {
        return new int64_t{connection->initial_window};
      },
      is_fault("incomplete") ? nullptr : on_event,
      [](const void* self, cubicheck_state* state) {
        state->cwnd = *static_cast<const int64_t*>(self);
      },
      [](void* self) { delete static_cast<int64_t*>(self); }};
  if (is_fault("load")) {
    std::abort();
  }
  return &controller;
}
