#pragma once

#include "network/history.hpp"
#include "network/schedule.hpp"

namespace cubicheck {

// A schedule under which the sender does what `history` records. It is exact if the recorded sender
// obeyed its window and took losses oldest first, and only close otherwise, so rerun it to see.
// The calm goes on as the history's last round did.
[[nodiscard]] Schedule lift_to_schedule(const Connection<>& connection, const History& history);

// The step that repeats the sends before the history's last ACK, and that ACK.
[[nodiscard]] Step last_turn(const History& history);

}  // namespace cubicheck
