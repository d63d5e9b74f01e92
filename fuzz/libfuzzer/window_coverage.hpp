#pragma once

#include "network/history.hpp"

namespace cubicheck {

// Tells libFuzzer which windows a run reached, and by which events. Code coverage cannot tell a
// window of seven packets from one of two, and a controller in another process has none at all.
void cover_windows(const History& history, Bytes mss);

}  // namespace cubicheck
