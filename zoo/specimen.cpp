#include "zoo/specimen.hpp"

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
};

}  // namespace

std::span<const Specimen> specimens() { return all_specimens; }

const Specimen* find_specimen(std::string_view name) {
  const auto* found = std::find_if(all_specimens.begin(), all_specimens.end(),
                                   [&](const Specimen& specimen) { return specimen.name == name; });
  return found == all_specimens.end() ? nullptr : found;
}

}  // namespace cubicheck::zoo
