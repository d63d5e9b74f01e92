#pragma once

#include <vector>

#include "fuzz/repertoire.hpp"
#include "network/schedule.hpp"

// Runs that take one mechanism from its start to its end, at a window large enough to tell its
// arithmetic from rounding. Steps that are drawn one by one seldom do.
namespace cubicheck::fuzz {

// Slow start on a path whose RTT changes by about HyStart++'s threshold.
void make_changing_rtt(Schedule& schedule, Features features, Random& random);
// A pause in slow start, which is as likely to last weeks as milliseconds.
void make_paused_slow_start(Schedule& schedule, Features features, Random& random);
// A recovery, ACK by ACK, with light loss or heavy. A late ACK or a timeout may cut it short.
void make_recovery(Schedule& schedule, Features features, Random& random);

}  // namespace cubicheck::fuzz
