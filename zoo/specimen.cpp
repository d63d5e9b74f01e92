#include "zoo/specimen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace cubicheck::zoo {
namespace {

constexpr std::array all_specimens{
    Specimen{"sound"},
    Specimen{"sound-epoch-at-loss", Bug::none, {.epoch_starts_at_loss = true}},
    Specimen{"sound-epoch-restart", Bug::none, {.restarts_epoch = true}},
    Specimen{"sound-flight-cut", Bug::none, {.cuts_flight = true}},
    Specimen{"sound-prr", Bug::none, {.prr = true}},
    Specimen{"sound-paced", Bug::none, {.paced = true}},
    Specimen{"sound-sets-w-est", Bug::none, {.sets_w_est = true}},
    Specimen{"sound-shows-state", Bug::none, {.hystart = true, .shows_state = true}},
    Specimen{"sound-millisecond-clock", Bug::none, {.tick_us = 1'000, .shows_state = true}},
    Specimen{"sound-whole-frames", Bug::none, {.order = Order::losses_first, .shows_state = true}},
    Specimen{"sound-acks-first", Bug::none, {.order = Order::acks_first, .shows_state = true}},
    Specimen{"sound-maximum-in-bytes", Bug::none, {.maximum_bytes = 160'000, .hystart = true}},
    Specimen{"sound-prr-flight-plus-allowance",
             Bug::none,
             {.prr = true, .prr_has_no_floor = true, .shows_state = true}},
    Specimen{"sound-restart-window", Bug::none, {.restarts_window = true}},
    Specimen{"other-pauses-over-a-second", Bug::none, {.least_pause = 1}},
    Specimen{"other-c-0.8", Bug::none, {.c = 0.8}},
    Specimen{"other-beta-0.5", Bug::none, {.beta = 0.5}},
    Specimen{"other-beta-0.85", Bug::none, {.beta = 0.85}},
    Specimen{"other-minimum-4", Bug::none, {.minimum_packets = 4}},
    Specimen{"other-minimum-4-prr", Bug::none, {.minimum_packets = 4, .prr = true}},
    Specimen{"other-no-fast-convergence", Bug::none, {.fast_convergence = false}},
    Specimen{"other-reno", Bug::none, {.reno = true, .beta = 0.5}},
    Specimen{"idle-feeds-curve", Bug::idle_feeds_curve},
    Specimen{"epoch-in-future", Bug::epoch_in_future},
    Specimen{"drain-mistaken-for-idle", Bug::drain_mistaken_for_idle},
    Specimen{"any-ack-ends-recovery", Bug::any_ack_ends_recovery},
    Specimen{"boundary-set-on-next-send", Bug::boundary_set_on_next_send},
    Specimen{"born-in-recovery", Bug::born_in_recovery},
    Specimen{"no-persistent-collapse", Bug::no_persistent_collapse},
    Specimen{"collapse-keeps-recovery", Bug::collapse_keeps_recovery},
    Specimen{"floor-of-four", Bug::floor_of_four},
    Specimen{"oversized-initial-window", Bug::oversized_initial_window},
    Specimen{"fast-convergence-double-cut", Bug::fast_convergence_double_cut},
    Specimen{"undo-without-evidence", Bug::undo_without_evidence},
    Specimen{"k-ignores-actual-window", Bug::k_ignores_actual_window},
    Specimen{"one-byte-per-round", Bug::one_byte_per_round, {.reno = true, .beta = 0.5}},
    Specimen{"counts-acks-not-bytes", Bug::counts_acks_not_bytes},
    Specimen{"grows-while-underused", Bug::grows_while_underused},
    Specimen{"slow-start-overshoots-threshold", Bug::slow_start_overshoots_threshold},
    Specimen{"cube-overflows", Bug::cube_overflows},
    Specimen{"cube-root-divides-by-zero", Bug::cube_root_divides_by_zero},
    Specimen{"hystart-exit-is-recovery",
             Bug::hystart_exit_is_recovery,
             {.hystart = true, .shows_state = true}},
    Specimen{"k-in-wrong-unit", Bug::k_in_wrong_unit},
    Specimen{"timestamp-for-rtt", Bug::timestamp_for_rtt},
    Specimen{"hystart-ignores-maximum",
             Bug::hystart_ignores_maximum,
             {.maximum_bytes = 160'000, .hystart = true}},
    Specimen{"estimate-counter-wraps", Bug::estimate_counter_wraps},
    Specimen{"drain-freezes-curve", Bug::drain_freezes_curve, {.tick_us = 1'000}},
    Specimen{"epoch-never-restarts", Bug::epoch_never_restarts},
    Specimen{"reno-cuts-by-a-tenth", Bug::cuts_by_a_tenth, {.reno = true, .beta = 0.5}},
    Specimen{"grows-without-curve", Bug::grows_without_curve},
    Specimen{"ignores-lone-losses", Bug::ignores_lone_losses},
    Specimen{"ignores-ecn", Bug::ignores_ecn},
    Specimen{"grows-in-recovery", Bug::grows_in_recovery},
    Specimen{"cut-taken-from-w-max", Bug::cut_taken_from_w_max},
    Specimen{"pause-restores-initial-window", Bug::pause_restores_initial_window},
    Specimen{"window-wraps", Bug::window_wraps},
    Specimen{"slow-start-counts-twice", Bug::slow_start_counts_twice},
    Specimen{"slow-start-at-half-rate", Bug::slow_start_at_half_rate},
    Specimen{"target-not-clipped", Bug::target_not_clipped},
    Specimen{"no-reno-friendly-region", Bug::no_reno_friendly_region},
    Specimen{"underuse-feeds-curve", Bug::underuse_feeds_curve},
    Specimen{"stops-at-w-max", Bug::stops_at_w_max},
    Specimen{"clock-wraps", Bug::clock_wraps},
    Specimen{"collapse-forgets-threshold", Bug::collapse_forgets_threshold, {.shows_state = true}},
    Specimen{"ignores-fast-convergence", Bug::ignores_fast_convergence},
    Specimen{"initial-bytes-as-packets", Bug::initial_bytes_as_packets},
    Specimen{"recovery-start-in-ms", Bug::recovery_start_in_ms, {.shows_state = true}},
};

}  // namespace

std::string Specimen::profile() const {
  return fmt::format(R"([parameters]
family = "{}"
beta = {}
c = {}
minimum_packets = {}
maximum_bytes = {}
fast_convergence = {}
prr = {}
undo = false
hystart = {}
idle_restart = {}
cut_from = "{}"
growth_counts = "bytes"
acks_first = {}
tick_us = {}
)",
                     design.reno ? "newreno" : "cubic", design.beta, design.c,
                     design.minimum_packets, design.maximum_bytes, design.fast_convergence,
                     design.prr, design.hystart, design.restarts_window,
                     design.cuts_flight ? "flight" : "cwnd", design.order == Order::acks_first,
                     design.tick_us);
}

std::span<const Specimen> specimens() { return all_specimens; }

const Specimen* find_specimen(std::string_view name) {
  const auto* found = std::find_if(all_specimens.begin(), all_specimens.end(),
                                   [&](const Specimen& specimen) { return specimen.name == name; });
  return found == all_specimens.end() ? nullptr : found;
}

}  // namespace cubicheck::zoo
