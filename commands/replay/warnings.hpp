#pragma once

#include "commands/replay/result.hpp"
#include "commands/selection.hpp"

namespace cubicheck::commands {

// A saved trace is often a regression test, and one that has stopped testing anything still passes.
// This adds a warning for each way in which `replay` showed less than `stored` was saved to show.
void add_replay_warnings(const Trace& stored, const Case& judged, Replay& replay);

}  // namespace cubicheck::commands
