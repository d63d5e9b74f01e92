// A controller whose window collapses only if a connection's first ACKs cover these numbers of
// packets. Until then its window shows nothing, so only code coverage can lead a search there.

#include <array>

#include "adapters/cubicheck_controller.h"

namespace {

constexpr std::array<size_t, 4> way{2, 3, 8, 2};

struct Maze {
  int64_t cwnd = 0;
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
      [](const cubicheck_connection* connection) -> void* {
        return new Maze{connection->initial_window};
      },
      [](void* self, const cubicheck_event* event) {
        Maze& maze = *static_cast<Maze*>(self);
        if (event->kind == CUBICHECK_ACK && maze.acks == maze.right_turns) {
          take_turn(maze, event->packet_count);
          ++maze.acks;
        }
      },
      [](const void* self, cubicheck_state* state) {
        const Maze& maze = *static_cast<const Maze*>(self);
        state->cwnd = maze.right_turns == way.size() ? 1 : maze.cwnd;
      },
      [](void* self) { delete static_cast<Maze*>(self); }};
  return &controller;
}
