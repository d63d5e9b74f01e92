// A controller with a branch for each pair of sizes of two ACKs in a row. Its window never moves,
// so only code coverage can tell one branch from another.

#include <algorithm>

#include "adapters/cubicheck_controller.h"

namespace {

constexpr size_t ack_sizes = 12;

struct Branchy {
  int64_t cwnd = 0;
  size_t last_size = 0;
  size_t branch = 0;
};

template <size_t Branch = 0>
void take_branch(Branchy& self, size_t branch) {
  if (branch == Branch) {
    self.branch = Branch;
  } else if constexpr (Branch + 1 < ack_sizes * ack_sizes) {
    take_branch<Branch + 1>(self, branch);
  }
}

void on_event(void* self, const cubicheck_event* event) {
  if (event->kind == CUBICHECK_ACK) {
    Branchy& branchy = *static_cast<Branchy*>(self);
    const size_t size = std::min(event->packet_count, ack_sizes - 1);
    take_branch(branchy, branchy.last_size * ack_sizes + size);
    branchy.last_size = size;
  }
}

}  // namespace

const cubicheck_controller* cubicheck_get_controller() {
  static constexpr cubicheck_controller controller{
      CUBICHECK_ABI_VERSION,
      0,
      [](const cubicheck_connection* connection) -> void* {
        return new Branchy{connection->initial_window};
      },
      on_event,
      [](const void* self, cubicheck_state* state) {
        state->cwnd = static_cast<const Branchy*>(self)->cwnd;
      },
      [](void* self) { delete static_cast<Branchy*>(self); }};
  return &controller;
}
