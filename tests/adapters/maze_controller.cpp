// A controller whose window collapses only if a connection's first ACKs cover these numbers of
// packets. Until then its window shows nothing, so only code coverage can lead a search there.

#include <array>

#include "adapters/cubicheck_controller.h"

namespace {

constexpr std::array<size_t, 9> way{2, 3, 1, 8, 2, 8, 3, 2, 8};

struct Maze {
  size_t acks = 0;
  size_t right_turns = 0;
};

// Each instance is a branch of its own.
template <size_t Turn = 0>
void take_turn(Maze& maze, size_t packets) {
  if constexpr (Turn < way.size()) {
    if (maze.right_turns != Turn) {
      take_turn<Turn + 1>(maze, packets);
    } else if (maze.acks == Turn && packets == way[Turn]) {
      ++maze.right_turns;
    }
  }
}

}  // namespace

const cubicheck_controller* cubicheck_get_controller() {
  static constexpr cubicheck_controller controller{
      CUBICHECK_ABI_VERSION,
      0,
      [](const cubicheck_connection*) -> void* { return new Maze; },
      [](void* self, const cubicheck_event* event) {
        Maze& maze = *static_cast<Maze*>(self);
        if (event->kind == CUBICHECK_ACK && maze.acks == maze.right_turns) {
          take_turn(maze, event->packet_count);
          ++maze.acks;
        }
      },
      [](const void* self, cubicheck_state* state) {
        state->cwnd = static_cast<const Maze*>(self)->right_turns == way.size() ? 1 : 16'000;
      },
      [](void* self) { delete static_cast<Maze*>(self); }};
  return &controller;
}
