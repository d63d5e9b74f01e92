#pragma once

#include "model/quiche/state.hpp"
#include "network/flight.hpp"

// What it takes for a loss-free loop of the model that has run once to run for ever.
namespace cubicheck::judge {

// Whether `later` is `earlier` with its running clocks moved on by `period`.
[[nodiscard]] bool is_shifted_copy(const State<>& earlier, State<> later, Time period);
[[nodiscard]] bool is_shifted_copy(const Flight& earlier, const Flight& later, Time period);

// Whether the idle rule, applied to `state` at `now`, would move its result by exactly as much as
// the running clocks are moved, for any amount. A rule that reads `last_loss` or a constant, which
// stand still, may not.
[[nodiscard]] bool rule_commutes_with_time(const Variant& variant, const State<>& state, Time now);

}  // namespace cubicheck::judge
