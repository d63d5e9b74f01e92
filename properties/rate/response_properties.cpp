#include <fmt/core.h>

#include <utility>

#include "properties/rate/meter.hpp"
#include "properties/rate/rate_properties.hpp"
#include "properties/words.hpp"

namespace cubicheck::rate {
namespace {

// The meter, if the event ends a round on a calm path.
const Meter* after_calm_round(const Scene& scene) {
  const Meter* meter = scene.meter;
  return meter != nullptr && meter->ends_calm_round() && meter->rounds_in_stage() > 1 ? meter
                                                                                      : nullptr;
}

bool can_measure(const Meter* meter) { return meter != nullptr && meter->can_measure(); }

// A run puts a response to the test only if it comes, or is late.
Outcome<> outcome_of(const Debt& debt) { return {!debt.is_pending(), !debt.is_late()}; }

std::string span_text(const Rounds& rounds) {
  return fmt::format("{} ({})", counted(rounds.count, "round"), to_string(rounds.time));
}

std::string starved(const Meter& meter, const Debt& debt) {
  constexpr std::array since{"",
                             " since the application came back",
                             " since it started",
                             " since the path changed",
                             " since the loss ended",
                             " since the RTT rose"};
  const Rounds& latest = meter.recent()[0];
  return fmt::format(
      "The path has been calm{}, and the sender has data, yet for {} it has not filled the link "
      "of {}. It now delivers {}{}. It had {:.0f} rounds.",
      since.at(static_cast<std::size_t>(meter.setback())), span_text(debt.rounds()),
      rate_text(meter.path().link()), rate_text(latest.delivery_rate()),
      latest.most_pacing > 0
          ? ", and paces at " + rate_text(static_cast<double>(latest.most_pacing))
          : "",
      debt.rounds_allowed());
}

// The link fills after one of these setbacks.
template <Setback least, Setback most = least>
struct Fills {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    const Meter* meter = after_calm_round(scene);
    return applies(meter) ? outcome_of(meter->shortfall()) : Outcome<>{};
  }

  static bool is_waiting(const Scene& scene) {
    return applies(scene.meter) && scene.meter->is_open(scene.meter->shortfall());
  }

  static bool applies(const Meter* meter) {
    return can_measure(meter) && meter->path().is_roomy() && meter->setback() >= least &&
           meter->setback() <= most;
  }

  static std::string cause(const Scene& scene) {
    return starved(*scene.meter, scene.meter->shortfall());
  }
};

struct NoLastingCollapse {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    const Meter* meter = after_calm_round(scene);
    return can_measure(meter) ? outcome_of(meter->collapse()) : Outcome<>{};
  }

  static bool is_waiting(const Scene& scene) {
    return can_measure(scene.meter) && scene.meter->is_open(scene.meter->collapse());
  }

  static std::string cause(const Scene& scene) {
    return starved(*scene.meter, scene.meter->collapse());
  }
};

template <bool has_slowed>
struct PacesNearLink {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    const Meter* meter = after_calm_round(scene);
    return applies(meter) && is_paced(*meter) ? outcome_of(meter->overshoot()) : Outcome<>{};
  }

  static bool is_waiting(const Scene& scene) {
    return applies(scene.meter) &&
           (scene.meter->is_open(scene.meter->overshoot()) || !is_paced(*scene.meter));
  }

  static bool is_paced(const Meter& meter) { return meter.recent()[0].most_pacing > 0; }

  static bool applies(const Meter* meter) {
    return can_measure(meter) && meter->has_slowed() == has_slowed;
  }

  static std::string cause(const Scene& scene) {
    const Meter& meter = *scene.meter;
    return fmt::format("For {} the pacing rate has not come down to the link's {}. It is now {}.",
                       span_text(meter.overshoot().rounds()), rate_text(meter.path().link()),
                       rate_text(static_cast<double>(meter.recent()[0].most_pacing)));
  }
};

template <bool is_probe_rtt>
struct PhaseEnds {
  static constexpr Occasions occasions = every_ack;

  Outcome<> observe(const Scene& scene) {
    const Meter* meter = after_calm_round(scene);
    if (meter == nullptr) {
      return {};
    }
    const Phase phase = phase_in(scene.transition.after.seen);
    const bool has_ended = is_about(latest) && phase != latest;
    latest = phase;
    const bool is_late = is_about(phase) && meter->same_phase().is_late();
    return {has_ended || is_late, !is_late};
  }

  static bool is_about(Phase phase) {
    return phase != Phase::unnamed && (phase == Phase::probe_rtt) == is_probe_rtt;
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "On a calm path, and with data to send, it has been in {} for {}. The window is {} bytes, "
        "with {} in flight.",
        name_of(latest), span_text(scene.meter->same_phase().rounds()), scene.after().value,
        scene.transition.after.bytes_in_flight.value);
  }

  Phase latest = Phase::unnamed;
};

const Rounds* steady_rounds(const Scene& scene) {
  return scene.meter != nullptr ? scene.meter->steady() : nullptr;
}

struct SteadyThroughput {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    const Rounds* steady = steady_rounds(scene);
    if (steady == nullptr || !scene.meter->can_measure() || !scene.meter->path().is_roomy()) {
      return {};
    }
    const Time usable = scene.meter->without_probe_rtt(steady->time);
    return {usable * 2 > steady->time,
            rate_of(steady->delivered, usable) >=
                scene.meter->steady_share() * scene.meter->path().link()};
  }

  static std::string cause(const Scene& scene) {
    const Rounds& steady = *steady_rounds(scene);
    return fmt::format(
        "Over {} of a steady path it delivers {} of the link's {}. Even with time off for "
        "ProbeRTT, that is under {:.2g} of it.",
        span_text(steady), rate_text(steady.delivery_rate()), rate_text(scene.meter->path().link()),
        scene.meter->steady_share());
  }
};

// At a BDP of a few packets, the floor and the quanta are all of the queue.
bool owes_short_queue(const Scene& scene) {
  return scene.meter->can_measure() && !scene.meter->has_shrunk() &&
         scene.meter->path().bdp_packets() >= 2 * pipe_packets;
}

struct SteadyQueue {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    if (scene.meter != nullptr && scene.meter->standing_queue().is_late()) {
      return {true, false};
    }
    const Rounds* steady = steady_rounds(scene);
    if (steady == nullptr || !owes_short_queue(scene)) {
      return {};
    }
    return {true, scene.meter->path().queued_pipes(*steady) <= most_pipes(scene)};
  }

  // §5.5.9 adds a bunch of ACKs to the window, and forgets it only as fast as the estimate is high.
  static double most_pipes(const Scene& scene) {
    return scene.parameters.most_queue +
           real_bytes(scene.meter->largest_bunch()) / scene.meter->path().pipe();
  }

  static std::string cause(const Scene& scene) {
    const Path& path = scene.meter->path();
    if (const Debt& queue = scene.meter->standing_queue(); queue.is_late()) {
      return fmt::format(
          "For {} of a steady path the queue has never drained. The mean RTT is {}, where the "
          "path's own is {}.",
          span_text(queue.rounds()), to_string(queue.rounds().mean_rtt()),
          to_string(path.stage.rtt));
    }
    const Rounds& steady = *steady_rounds(scene);
    return fmt::format(
        "Over {} of a steady path the mean RTT is {}, where the path's own is {}. That is a queue "
        "of {:.2f} pipes, and the most is {:.3g}.",
        span_text(steady), to_string(steady.mean_rtt()), to_string(path.stage.rtt),
        path.queued_pipes(steady), most_pipes(scene));
  }
};

// Version 3 comes down, each round, to what has arrived. Version 1 does not heed loss.
class LossyCruise {
 public:
  // True if the pacing rate should have fallen by now, and has not.
  bool is_unheeded(const Scene& scene) {
    const Meter& meter = *scene.meter;
    const bool is_cruising = phase_in(scene.transition.after.seen) == Phase::cruise;
    if (is_cruising && !meter.ends_round()) {
      return false;
    }
    // In a round of fewer packets, some sample may well have missed all the losses.
    const Rounds& round = meter.recent()[0];
    // A packet that is only late still arrives, so it is no reason to slow down.
    if (!is_cruising || !std::exchange(was_cruising_, true) || meter.path().stage.bunches_acks() ||
        round.lost_share() < 0.15 || round.delivered < scene.mss() * 16 || round.most_pacing == 0) {
      was_cruising_ &= is_cruising;
      rounds_ = {};
      return false;
    }
    rounds_ += round;
    return rounds_.count >= 5 &&
           rounds_.least_pacing >= rounds_.most_pacing - rounds_.most_pacing / 20;
  }

  [[nodiscard]] const Rounds& rounds() const { return rounds_; }

 private:
  bool was_cruising_ = false;
  Rounds rounds_;
};

struct SteadyLoss {
  static constexpr Occasions occasions = every_ack;

  Outcome<> observe(const Scene& scene) {
    is_unheeded =
        scene.meter != nullptr && scene.parameters.heeds_loss && cruise.is_unheeded(scene);
    if (is_unheeded) {
      return {true, false};
    }
    const Rounds* steady = steady_rounds(scene);
    // The floor of the window alone can overflow a smaller queue.
    if (steady == nullptr || !owes_short_queue(scene) ||
        scene.meter->path().queue < scene.mss() * (2 * pipe_packets)) {
      return {};
    }
    return {true, steady->lost_share() <= scene.parameters.most_loss};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    if (is_unheeded) {
      return fmt::format("For {} it has cruised at {} while it lost {:.2f} of what it sent.",
                         span_text(cruise.rounds()),
                         rate_text(static_cast<double>(cruise.rounds().least_pacing)),
                         cruise.rounds().lost_share());
    }
    const Rounds& steady = *steady_rounds(scene);
    return fmt::format(
        "Over {} of a steady path it overflows the queue with {:.3f} of what it sends, and the "
        "most is {}.",
        span_text(steady), steady.lost_share(), scene.parameters.most_loss);
  }

  LossyCruise cruise;
  bool is_unheeded = false;
};

// A sample that is as low as any before it shows an empty queue as well as ProbeRTT would.
struct ProbeRttHappens {
  static constexpr Occasions occasions = every_ack;

  Outcome<> observe(const Scene& scene) {
    const Meter* meter = scene.meter;
    if (meter == nullptr || !scene.transition.is_ack) {
      return {};
    }
    if (!meter->is_calm() || meter->rounds_in_stage() <= 1 || meter->has_shrunk()) {
      *this = {.since = scene.now()};
      return {};
    }
    const Time rtt = scene.event->latest_rtt;
    const Time adjusted = rtt - scene.event->more.ack_delay;
    const bool dips = is_dip(scene, std::min(least_rtt, rtt));
    const Time waited = scene.now() - since;
    const Time interval = scene.parameters.probe_rtt_interval(rtt);
    if (dips || rtt <= least_rtt || adjusted <= least_adjusted) {
      since = scene.now();
      peak = scene.after();
      least_rtt = dips ? max_time : std::min(least_rtt, rtt);
      least_adjusted = dips ? max_time : std::min(least_adjusted, adjusted);
      return {waited * 4 > interval, true};
    }
    peak = std::max(peak, scene.after());
    // Some stacks draw the interval at random, and some wait for the end of a probe.
    const bool is_late = waited > interval * 6 / 5 + rtt * 8;
    return {is_late, !is_late};
  }

  // The rate may be overestimated by a fifth. If by more, or if the RTT is, so was the window of
  // about two BDPs before.
  [[nodiscard]] bool is_dip(const Scene& scene, Time rtt) const {
    const double share = scene.parameters.probe_rtt_share;
    const double low = std::max({share * scene.meter->path().bytes_in(rtt),
                                 share * static_cast<double>(peak.value) / 1.75,
                                 static_cast<double>(scene.mss().value * pipe_packets)});
    const Phase phase = phase_in(scene.transition.after.seen);
    return static_cast<double>(scene.after().value) <= 1.25 * low &&
           (phase == Phase::probe_rtt || phase == Phase::unnamed);
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "For {} no RTT has been as low as {}, and the window has never been cut to measure it "
        "again. It is {} bytes, where the BDP is {:.0f}.",
        to_string(scene.now() - since), to_string(least_rtt), scene.after().value,
        scene.meter->path().bytes_in(least_rtt));
  }

  Time since;
  Bytes peak;
  Time least_rtt = max_time;
  Time least_adjusted = max_time;
};

std::string_view unless_it_probes_rtt(const Parameters& design) {
  return design.probe_rtt_interval(1_us) > Time{} ? "" : "the design has no ProbeRTT";
}

}  // namespace

std::vector<Property> response_properties() {
  return {
      about_rates<NoLastingCollapse>(
          {.name = "no-lasting-collapse",
           .statement =
               "On a calm path it does not stay under 0.4 of the link, making no progress.",
           .source = "A stall",
           .ground = &ground::unintended,
           .topic = "throughput"}),
      about_rates<Fills<Setback::none, Setback::birth>>(
          {.name = "startup-fills",
           .statement = "It fills the link within startup_rounds of its start or of a pause, or in "
                        "time if ACKs are held.",
           .source = "BBR §5.3.1.1",
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<Fills<Setback::new_rate>>(
          {.name = "follows-rate",
           .statement = "It fills the link in time after a change of rate.",
           .source = "BBR §5.3.3.5",
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<Fills<Setback::longer_rtt>>(
          {.name = "follows-rtt",
           .statement = "It fills the link in time after the RTT rises, given 20 s more.",
           .source = "BBR §5.5.7.2",
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<Fills<Setback::loss>>(
          {.name = "recovers-after-loss",
           .statement = "It fills the link in time after loss or a policer ends.",
           .source = "BBR §5.5.10",
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<SteadyThroughput>({.name = "steady-throughput",
                                     .statement = "It uses least_utilization of a steady link, or "
                                                  "fills it soon after loss or a change of rate.",
                                     .source = "BBR §3.1",
                                     .ground = &ground::declared,
                                     .topic = "throughput"}),
      about_rates<SteadyQueue>(
          {.name = "steady-queue",
           .statement =
               "On a steady path its mean queue is at most most_queue, and drains if it can.",
           .source = "BBR §3.1",
           .ground = &ground::declared,
           .topic = "excess"}),
      about_rates<SteadyLoss>({.name = "steady-loss",
                               .statement = "On a steady path it loses at most most_loss. With "
                                            "heeds_loss, loss slows its cruise.",
                               .source = "BBR §3.1",
                               .ground = &ground::declared,
                               .topic = "excess"}),
      about_rates<PacesNearLink<false>>(
          {.name = "startup-ends",
           .statement = "Pacing comes down to under 1.75 times the link's rate.",
           .source = "BBR §5.3.1.2",
           .needs = feature::pacing_rate,
           .ground = &ground::unintended,
           .topic = "excess"}),
      about_rates<PacesNearLink<true>>(
          {.name = "slows-down",
           .statement = "After the link slows, pacing comes down to under 1.75 times its rate.",
           .source = "BBR §5.5.3",
           .needs = feature::pacing_rate,
           .ground = &ground::unintended,
           .topic = "excess"}),
      about_rates<ProbeRttHappens>(
          {.name = "probe-rtt-happens",
           .statement =
               "Within each interval it sees its least RTT again, or cuts its window for ProbeRTT.",
           .source = "BBR §5.3.4.1",
           .ground = &ground::declared,
           .unfit_for = unless_it_probes_rtt}),
      about_rates<PhaseEnds<true>>({.name = "probe-rtt-ends",
                                    .statement = "ProbeRTT ends within eight rounds and 400 ms.",
                                    .source = "BBR §5.3.4.4",
                                    .needs = feature::phase,
                                    .ground = &ground::unintended,
                                    .unfit_for = unless_it_probes_rtt}),
      about_rates<PhaseEnds<false>>({.name = "phases-end",
                                     .statement = "On a calm path no other phase lasts for good.",
                                     .source = "BBR §5.1.1",
                                     .needs = feature::phase,
                                     .ground = &ground::unintended}),
  };
}

}  // namespace cubicheck::rate
