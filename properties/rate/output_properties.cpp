#include <fmt/core.h>

#include <utility>

#include "properties/rate/meter.hpp"
#include "properties/rate/rate_properties.hpp"
#include "properties/words.hpp"

namespace cubicheck::rate {
namespace {

// 72 Pbit/s. An adapter reports anything larger as this.
constexpr std::int64_t absurd_rate = std::int64_t{1} << 53;

const Maybe<Concrete, std::int64_t>& pacing_in(const Scene& scene) {
  return scene.transition.after.seen.pacing_rate;
}

double pacing_of(const Scene& scene) { return static_cast<double>(pacing_in(scene).value); }

std::string at_event(const Scene& scene) {
  return fmt::format("the {} at {}", name_of(scene.kind), to_string(scene.now()));
}

struct PacingRateIsSane {
  static constexpr Occasions occasions = occasion::every;

  static Outcome<> observe(const Scene& scene) {
    // A schedule can starve a rate-based controller's estimate down to nothing, as no link does.
    const bool may_be_zero = scene.parameters.is_rate_based() && scene.meter == nullptr;
    const auto& [is_set, rate] = pacing_in(scene);
    // A loss-based controller may stop pacing. So may any that says so, or is on a new path.
    if (scene.meter != nullptr && !is_set && scene.transition.before.seen.pacing_rate.is_set &&
        scene.kind != EventKind::path && !scene.transition.after.seen.is_unpaced) {
      return {true, false};
    }
    return {is_set, rate >= (may_be_zero ? 0 : 1) && rate < absurd_rate};
  }

  static std::string cause(const Scene& scene) {
    const auto& [is_set, rate] = pacing_in(scene);
    if (!is_set) {
      return fmt::format(
          "After {} it has no pacing rate any more. In C, a NaN or an infinity that is cast to an "
          "integer looks like that.",
          at_event(scene));
    }
    return fmt::format("After {} the pacing rate is {} bytes a second{}.", at_event(scene), rate,
                       rate == 0             ? ", so nothing more can be sent"
                       : rate >= absurd_rate ? " or more: it has overflowed"
                                             : "");
  }
};

struct OutputFloor {
  static constexpr Occasions occasions = every_ack;

  static Outcome<> observe(const Scene& scene) {
    const Meter* meter = scene.meter;
    if (meter == nullptr || !meter->ends_calm_round()) {
      return {};
    }
    const auto is_clean = [](const Rounds& round) {
      return round.count > 0 && round.lost == Bytes{};
    };
    return {std::all_of(meter->recent().begin(), meter->recent().end(), is_clean) &&
                meter->rounds_in_stage() > 8,
            scene.after() >= floor_of(scene)};
  }

  // A floor in bytes may be meant for the smallest packets that QUIC has.
  static Bytes floor_of(const Scene& scene) {
    return std::min(scene.mss(), 1'200_bytes) * pipe_packets;
  }

  static std::string cause(const Scene& scene) {
    return fmt::format(
        "After three rounds without loss, {} leaves the window at {} bytes. Under {} packets, a "
        "delayed ACK stalls it.",
        at_event(scene), scene.after().value, pipe_packets);
  }
};

struct OutputCeiling {
  static constexpr Occasions occasions = all_but_plain_sends;
  // Startup's gain of 2.9 is on the rate and on the quanta, and what ACKs bunch comes on top.
  static constexpr double most_pipes = 8;

  // §5.5.8.1 and §5.6.3: three quanta of the largest size.
  static constexpr double offload_budget = 3 * 65'536;

  Outcome<> observe(const Scene& scene) {
    const Meter* meter = scene.meter;
    if (meter == nullptr) {
      return {};
    }
    // A wait that is not of its own making may be taken for the path's RTT.
    if (scene.transition.is_ack && meter->has_had_long_waits()) {
      longest_rtt = std::max(longest_rtt, scene.event->latest_rtt);
    }
    const Path& widest = meter->widest();
    pipe = std::max(widest.pipe(), widest.bytes_in(longest_rtt));
    return {true, real_bytes(scene.after()) <=
                      offload_budget + most_pipes * (pipe + real_bytes(widest.initial_window))};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After {} the window is {} bytes, though {:.0f} would fill the path at its fastest and "
        "longest.",
        at_event(scene), scene.after().value, pipe);
  }

  Time longest_rtt;
  double pipe = 0;
};

struct PacingCeiling {
  static constexpr Occasions occasions = every_ack;
  // Startup's gain of 2.9, on a window that the first ACK may have doubled, and half as much again.
  static constexpr double most_gain = 10;

  Outcome<> observe(const Scene& scene) {
    if (scene.meter == nullptr || !scene.transition.is_ack) {
      return {};
    }
    const Path& widest = scene.meter->widest();
    least_rtt = std::min({least_rtt, scene.meter->least_rtt(), scene.event->min_rtt});
    known = std::max(widest.link(), rate_of(widest.initial_window, least_rtt));
    return {
        scene.meter->ends_round() && scene.meter->rounds_in_stage() > 1 && pacing_in(scene).is_set,
        pacing_of(scene) <= most_gain * known};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After {} the pacing rate is {}. Neither the link nor an initial window each RTT comes to "
        "more than {}.",
        at_event(scene), rate_text(pacing_of(scene)), rate_text(known));
  }

  Time least_rtt = max_time;
  double known = 0;
};

// The window hides a wrong gain from a lone flow, at the cost of a queue.
struct PacesByPhase {
  static constexpr Occasions occasions = every_ack;
  // Well under a probe's 1.25.
  static constexpr double most_gain = 1.1;

  static Outcome<> observe(const Scene& scene) {
    if (scene.meter == nullptr || !scene.transition.is_ack || !scene.meter->has_been_even()) {
      return {};
    }
    // A sample may hold two packets too many, and is taken over the least RTT or more.
    const double most =
        most_gain * scene.meter->path().link() + rate_of(scene.mss() * 2, scene.meter->least_rtt());
    const Phase phase = phase_in(scene.transition.after.seen);
    const bool is_restrained = phase == Phase::drain || phase == Phase::down ||
                               phase == Phase::cruise || phase == Phase::refill;
    return {is_restrained && pacing_in(scene).is_set, pacing_of(scene) <= most};
  }

  static std::string cause(const Scene& scene) {
    return fmt::format("After {} it paces at {} in {}, though the link has never been over {}.",
                       at_event(scene), rate_text(pacing_of(scene)),
                       name_of(phase_in(scene.transition.after.seen)),
                       rate_text(scene.meter->path().link()));
  }
};

// Version 1 takes two lossy spells with a like rate for a policer, and then keeps to their mean. An
// outage may be part of them, so for a while after one, that mean is all that has been shown to
// arrive.
class RateSinceOutage {
 public:
  void observe(const Scene& scene) {
    // Two spells, each of 16 rounds at most.
    constexpr std::int64_t rounds_remembered = 32;
    const Time age = scene.meter->age();
    if (scene.transition.is_loss && age - last_ack_ > scene.meter->path().pipe_time() * 4) {
      delivered_ = rounds_left_ > 0 ? delivered_ : Bytes{};
      began_ = rounds_left_ > 0 ? began_ : last_ack_;
      rounds_left_ = rounds_remembered;
    } else if (scene.transition.is_ack) {
      last_ack_ = age;
      delivered_ += scene.transition.bytes_removed();
      rounds_left_ -= scene.meter->ends_round() ? 1 : 0;
    }
  }

  [[nodiscard]] double limit(double rate) const {
    return rounds_left_ > 0 ? std::min(rate, rate_of(delivered_, last_ack_ - began_)) : rate;
  }

 private:
  Time last_ack_;
  Time began_;
  Bytes delivered_;
  std::int64_t rounds_left_ = 0;
};

// However much is lost, the estimate falls no lower than what still arrives.
struct NoSuddenSlowdown {
  static constexpr Occasions occasions = all_but_plain_sends;
  // The lowest gain of any version is Drain's 0.35, and a round's rate is out by a fifth or so.
  static constexpr double least_share = 0.25;

  Outcome<> observe(const Scene& scene) {
    const Meter* meter = scene.meter;
    if (meter == nullptr) {
      return {};
    }
    outage.observe(scene);
    if (!scene.transition.is_ack) {
      return {};
    }
    delivered = outage.limit(meter->path().link());
    for (const Rounds& round : meter->recent()) {
      delivered = std::min(delivered, round.delivery_rate());
    }
    // A round in which little arrives is over only after a timeout, so the last three may be old.
    const bool is_flowing = scene.transition.elapsed() < meter->path().pipe_time();
    was_stalled = !is_flowing || (was_stalled && !meter->ends_round());
    return {meter->rounds_in_stage() > std::ssize(meter->recent()) && !was_stalled &&
                meter->path().stage.policer == 0 && pacing_in(scene).is_set,
            pacing_of(scene) >= least_share * delivered};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "After {} the pacing rate is {}, though each of the last three rounds delivered {} or "
        "more.",
        at_event(scene), rate_text(pacing_of(scene)), rate_text(delivered));
  }

  RateSinceOutage outage;
  double delivered = 0;
  bool was_stalled = false;
};

// An application's silence says nothing about the path.
struct PauseKeepsRate {
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    const Meter* meter = scene.meter;
    if (meter == nullptr) {
      return {};
    }
    const PathStage& stage = meter->path().stage;
    if (meter->setback() > Setback::birth || scene.transition.is_loss ||
        !meter->path().is_brisk()) {
      *this = {.acks = acks};
      return {};
    }
    acks += scene.transition.is_ack ? 1 : 0;
    if (stage.pause > Time{}) {
      follow_pause(*meter, pacing_of(scene));
    }
    if (stage.pause > Time{} || held == 0 || !meter->ends_round()) {
      return {};
    }
    const Rounds& first = meter->recent()[0];
    const bool keeps = static_cast<double>(first.most_pacing) >= least_share * held;
    held = keeps ? 0 : held;
    return {first.least_pacing <= first.most_pacing, keeps};
  }

  void follow_pause(const Meter& meter, double pacing) {
    // From birth, the rate means something only once there has been an RTT to set it by.
    if (held == 0 && acks >= 2 && (meter.begins_stage() || meter.rounds_in_stage() == 2)) {
      const bool is_newborn = !meter.begins_stage();
      held = std::min(meter.path().link(), pacing);
      least_share = meter.is_settled() || is_newborn ? 0.6 : share_after_startup;
    }
    if (meter.ends_round() && meter.recent()[0].delivery_rate() > meter.path().link() / 2) {
      least_share = meter.setback() == Setback::birth ? share_after_startup : least_share;
    }
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "It paced at {} or more when the application slowed, and nothing has been lost since. In "
        "the first round with data again, it paces at {} at most.",
        rate_text(held), rate_text(static_cast<double>(scene.meter->recent()[0].most_pacing)));
  }

  // Startup paces at 2.9 times its estimate, and may be about to end.
  static constexpr double share_after_startup = 0.25;
  // The rate before the pause, up to the link's, or 0.
  double held = 0;
  double least_share = 0;
  std::int64_t acks = 0;
};

struct PauseSkipsProbeRtt {
  static constexpr Occasions occasions = occasion::every;

  Outcome<> observe(const Scene& scene) {
    if (scene.meter == nullptr) {
      return {};
    }
    const Transition<>& event = scene.transition;
    if (event.ends_idleness() && std::exchange(has_sent, true)) {
      pause = phase_in(event.after.seen) != Phase::probe_rtt ? event.idle_time() : Time{};
    }
    if (!event.is_ack) {
      return {};
    }
    // By then the least RTT has expired, and the pause has done what ProbeRTT is for.
    const bool was_long = pause > min_rtt_lifetime && scene.meter->path().is_brisk() &&
                          scene.meter->setback() <= Setback::birth;
    ended = std::exchange(pause, {});
    return {was_long, phase_in(event.after.seen) != Phase::probe_rtt};
  }

  [[nodiscard]] std::string cause(const Scene& scene) const {
    return fmt::format(
        "Nothing was in flight for {}, which drained any queue. Yet the first ACK after that, at "
        "{}, starts ProbeRTT.",
        to_string(ended), to_string(scene.now()));
  }

  Time pause;
  Time ended;
  bool has_sent = false;
};

}  // namespace

std::vector<Property> output_properties() {
  return {
      watched_by<PacingRateIsSane>(
          {.name = "pacing-rate-is-sane",
           .statement = "The pacing rate is never zero, negative, overflowed or NaN.",
           .source = "A stall; RFC 9002 §7.7",
           .needs = feature::pacing_rate,
           .ground = &ground::unintended,
           .topic = "pacing",
           .holds_of_any_family = true}),
      about_rates<OutputFloor>({.name = "output-floor",
                                .statement = "Without loss, the window is four packets or more.",
                                .source = "BBR §5.6.4.3",
                                .ground = &ground::declared}),
      about_rates<OutputCeiling>(
          {.name = "output-ceiling",
           .statement = "The window is at most eight pipes and initial windows, and 192 KiB.",
           .source = "BBR §5.6.4.2",
           .ground = &ground::unintended,
           .topic = "excess"}),
      about_rates<PacingCeiling>(
          {.name = "pacing-ceiling",
           .statement = "Pacing is at most ten links, or ten initial windows an RTT.",
           .source = "BBR §5.6.2",
           .needs = feature::pacing_rate,
           .ground = &ground::declared,
           .topic = "excess"}),
      about_rates<PacesByPhase>(
          {.name = "paces-by-phase",
           .statement = "With even ACKs, it paces above the link only to probe it.",
           .source = "BBR §5.6.1",
           .needs = feature::pacing_rate | feature::phase,
           .ground = &ground::declared,
           .topic = "excess"}),
      about_rates<NoSuddenSlowdown>(
          {.name = "no-sudden-slowdown",
           .statement = "Pacing is at least a quarter of what is being delivered.",
           .source = "BBR §5.5.10.3",
           .needs = feature::pacing_rate,
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<PauseKeepsRate>(
          {.name = "pause-keeps-rate",
           .statement = "A pause or a trickle leaves the pacing rate much as it was.",
           .source = "BBR §5.4.1, §5.5.4",
           .needs = feature::pacing_rate | feature::sender_state,
           .ground = &ground::declared,
           .topic = "throughput"}),
      about_rates<PauseSkipsProbeRtt>(
          {.name = "pause-skips-probe-rtt",
           .statement = "The first ACK after a pause of over 10 s starts no ProbeRTT.",
           .source = "BBR §5.3.4.2",
           .needs = feature::phase,
           .ground = &ground::declared}),
  };
}

}  // namespace cubicheck::rate
