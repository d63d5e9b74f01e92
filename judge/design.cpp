#include "judge/design.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "judge/pacing_probe.hpp"
#include "judge/probe.hpp"
#include "judge/rate_probe.hpp"

namespace cubicheck::judge {
namespace {

// A probe must not turn a bug into a design, so it adopts only what stacks are known to choose.
constexpr Interval plausible_beta{0.5, 0.9};
constexpr Interval plausible_c{0.1, 1.6};
constexpr Interval plausible_floor{2, 4};
constexpr double least_maximum = 100;

// Large enough that a packet is a percent of it, and under every plausible maximum.
constexpr double large_window = 96;
// A group of packets that is any flight's all but one.
constexpr std::size_t whole_flight = 1'000'000;

bool is_within(double value, Interval range) { return value >= range.low && value <= range.high; }

// `value` as a multiple of 1 / `parts`.
double rounded(double value, double parts) { return std::round(value * parts) / parts; }

std::int64_t within(std::int64_t value, const std::optional<Narrowing::Range>& range) {
  return range ? std::clamp(value, range->least, range->most) : value;
}

class Prober {
 public:
  Prober(Controller& controller, const Narrowing& world) : controller_(controller), world_(world) {}

  // Cheap ones first, so that a controller that crashes leaves a short trace.
  Measurement measure() {
    const double initial = start().window();
    if (initial < 1 || initial > 2 * large_window) {
      if (initial >= 1 && follows_link(controller_, connection())) {
        return {.parameters = {.follows_link = true}};
      }
      design_.fits_family = false;
      for (const char* name : {"family", "beta", "minimum_packets"}) {
        result_.rejected[name] = std::nullopt;
      }
      return result_;
    }
    measure_initial_window();
    measure_restart();
    measure_reduction();
    measure_base();
    measure_undo();
    measure_late_undo();
    measure_uncounted_loss();
    measure_floor();
    measure_tick();
    measure_slow_start_limit();
    measure_hystart();
    measure_growth();
    adopt_beta();
    if (is_rate_based()) {
      return {.parameters = {.follows_link = true}};
    }
    if (!design_.reno) {
      measure_convergence();
      measure_short_pauses();
    }
    measure_maximum();
    measure_pacing(controller_, connection(), result_);
    return result_;
  }

 private:
  [[nodiscard]] Connection<> connection(std::int64_t mss = 1'350, std::int64_t packets = 10) const {
    const Bytes size{within(mss, world_.mss)};
    return {.mss = size,
            .initial_window = size * within(packets, world_.initial_window),
            .may_pass_window = world_.may_pass_window};
  }

  // What cuts and grows as CUBIC or NewReno does is one of them, whatever else it does.
  bool is_rate_based() {
    const bool fits = design_.fits_family && !result_.rejected.contains("beta") &&
                      !result_.rejected.contains("c");
    return !fits && follows_link(controller_, connection());
  }

  Probe start(Time rtt = 100_ms) { return {controller_, connection(), rtt}; }

  Probe full_at(double packets, Time rtt = 100_ms) {
    Probe probe = start(rtt);
    probe.ramp_to(packets);
    probe.fill();
    return probe;
  }

  [[nodiscard]] double left_by(const Probe::Recovered& loss) const {
    return (design_.cuts_gradually() ? loss.at_end : loss.at_once) / loss.before;
  }

  // A stack that ignores what the connection asks for has a window of its own, in packets or bytes.
  // One that the RFC's limit covers needs no mention.
  void measure_initial_window() {
    const auto bytes_at = [&](const Connection<>& asked) {
      return std::llround(Probe{controller_, asked, {}}.window() * real_bytes(asked.mss));
    };
    const Connection<> small = connection(1'200);
    const Connection<> large = connection(1'500);
    const std::int64_t bytes = bytes_at(small);
    if (bytes <= std::max(small.initial_window, 14'720_bytes).value &&
        bytes_at(large) <= large.initial_window.value) {
      return;
    }
    if (bytes_at(connection(1'200, 20)) != bytes) {
      return;
    }
    if (bytes_at(large) * small.mss.value == bytes * large.mss.value &&
        bytes % small.mss.value == 0) {
      design_.initial_packets = bytes / small.mss.value;
    } else if (bytes_at(large) == bytes) {
      design_.initial_bytes = bytes;
    }
  }

  void measure_restart() {
    Probe probe = full_at(24);
    probe.drain();
    const double before = probe.window();
    probe.wait(60_s);
    probe.send(1);
    design_.idle_restart = probe.window() < before;
  }

  void measure_reduction() {
    const Probe::Recovered light = full_at(large_window).lose({.lost = 1});
    Probe probe = full_at(large_window);
    const Probe::Recovered heavy = probe.lose({.lost = probe.flight() * 3 / 4});
    // Some show PRR only when the flight falls under the threshold, and the window with it.
    const bool dips = heavy.at_once < 0.6 * light.at_once && heavy.at_end > 0.9 * light.at_once;
    design_.prr = light.sinks || dips;
    beta_ = left_by(light);
    // PRR spreads its sends over the round. Without it, none leaves until the flight is under the
    // reduced window. This is a quarter of the way from the first to the second.
    const double share = light.sent_by_half / light.flight;
    const double without_prr = std::max(beta_ - 0.5, 0.0);
    const bool is_spread = share > (3 * without_prr + beta_ / 2) / 4 + 0.03;
    design_.cuts_at_once = (controller_.features() & feature::can_send) != 0 && !design_.prr &&
                           light.at_once < light.before;
    design_.prr |= design_.cuts_at_once && is_spread;
    // Within four packets of its share.
    recognise("prr", design_.prr && std::abs(share - beta_ / 2) * light.flight < 4);

    Probe batch = full_at(large_window / 2);
    const Probe::Recovered whole = batch.lose({.lost = 1, .acked = batch.flight() - 2});
    design_.acks_first = left_by(whole) > 1.15 * beta_ || whole.at_once > 1.15 * whole.before;
  }

  void adopt_beta() {
    // The probe is out by up to a packet at each end of the cut.
    const double usual = rounded(beta_, 20);
    const double beta = std::abs(beta_ - usual) < 0.018 ? usual : rounded(beta_, 100);
    design_.beta = is_within(beta, plausible_beta) ? beta : design_.rfc_beta();
    if (design_.beta != beta) {
      result_.rejected["beta"] = beta;
    }
  }

  void measure_base() {
    Probe probe = full_at(40);
    for (int round = 0; round < 4; ++round) {
      probe.drain();
      probe.send(8);
    }
    const bool keeps_share = left_by(probe.lose({.lost = 1})) > 0.85 * beta_;
    design_.cut_from = keeps_share ? CutFrom::cwnd : CutFrom::flight;
  }

  // A lone loss in slow start, and one in congestion avoidance.
  void measure_undo() {
    Probe probe = full_at(40);
    for (int loss = 0; loss < 2; ++loss) {
      const Probe::Recovered cut = probe.lose({.lost = 1});
      design_.undo |= cut.at_once < 0.92 * cut.before && cut.at_end >= cut.before;
      probe.round();
    }
    design_.undoes_blindly = design_.undo;
  }

  // A loss of two packets in slow start, which late ACKs show to be spurious.
  void measure_late_undo() {
    if (!takes(controller_.features(), EventKind::late_ack)) {
      return;
    }
    Probe probe = full_at(40);
    const double window = probe.window();
    const double threshold = probe.threshold();
    probe.ack({.lost = 2});
    // Enough for a window that follows the flight to have come down.
    for (int acks = 0; acks < 20; ++acks) {
      probe.fill();
      probe.ack({});
    }
    const double reduced = probe.window();
    const double lowered = probe.threshold();
    const auto is_undone = [&] {
      probe.ack_late();
      return probe.window() > reduced + 2 || probe.threshold() > lowered + 2;
    };
    const bool by_first = is_undone();
    const bool by_last = is_undone();
    design_.undo |= by_last;
    design_.undo_waits_for_all = by_last && !by_first;
    recognise("undo", probe.window() >= window - 1 && reduced < window - 1 &&
                          probe.threshold() >= threshold);
  }

  void measure_uncounted_loss() {
    if (takes(controller_.features(), EventKind::uncounted_loss)) {
      Probe probe = full_at(24);
      const double window = probe.window();
      const double threshold = probe.threshold();
      probe.lose_uncounted();
      design_.heeds_uncounted_loss = probe.window() < window || probe.threshold() < threshold;
    }
  }

  void measure_floor() {
    Probe probe = start(20_ms);
    double floor = probe.window();
    // Enough reductions to take 32 packets to four, at the mildest plausible beta.
    for (int loss = 0; loss < 24; ++loss) {
      // So far apart that the later of the lost packets is fresh, wherever the boundary has moved.
      probe.fill(30_ms);
      // A stack that takes ACKs first would grow by more than the loss takes away.
      probe.ack({.lost = 2, .acked = design_.acks_first ? 1 : whole_flight});
      floor = design_.cuts_gradually() ? floor : std::min(floor, probe.window());
      for (int round = 0; round < 2; ++round) {
        probe.send_byte();
        probe.drain();
      }
      floor = std::min(floor, probe.window());
    }
    // A floor that is fixed in bytes lies between two whole numbers of packets. Under PRR, the ACKs
    // that end recovery may have added a fraction.
    const double whole = std::floor(floor + 0.01);
    if (!is_within(whole, plausible_floor)) {
      result_.rejected["minimum_packets"] = rounded(floor, 10);
      return;
    }
    design_.floor_packets =
        std::llround(design_.cuts_gradually() ? whole : std::ceil(floor - 0.01));
    design_.minimum_packets =
        std::llround(std::clamp(std::floor(collapsed_window() + 0.01), plausible_floor.low, whole));
  }

  double collapsed_window() {
    Probe probe = start(20_ms);
    if (!takes(controller_.features(), EventKind::persistent_congestion)) {
      return probe.window();
    }
    // RFC 9002 §7.6.2: there must have been an RTT sample.
    probe.send_byte();
    probe.drain();
    for (const Time wait : {1_us, 1_s, 0_us}) {
      probe.wait(wait);
      probe.send_byte();
    }
    probe.ack({.lost = 2, .is_persistent = true});
    return probe.window();
  }

  // The clock's tick is the least time after a reduction at which a packet counts as fresh.
  void measure_tick() {
    for (const Time tick : {1_us, 10_us, 100_us, 1_ms, 1'024_us, 2_ms, 4_ms, longest_tick}) {
      if (cuts_again_after(tick)) {
        design_.tick_us = tick.value;
        return;
      }
    }
    result_.rejected["tick_us"] = std::nullopt;
  }

  bool cuts_again_after(Time delay) {
    // A multiple of every tick that is tried.
    constexpr Time loss_at = 10'240_ms;
    constexpr Time rtt = 100_ms;
    Probe probe = start(rtt);
    probe.wait(loss_at - rtt * 3 - probe.now());
    probe.round(2);
    probe.round(2);
    const double first = probe.window();
    // What stays in flight keeps the connection from looking idle.
    probe.ack({.lost = 1, .acked = std::max<std::size_t>(probe.flight(), 3) - 2});
    probe.wait(delay);
    probe.fill();
    probe.send(3);
    probe.ack({});
    probe.ack({.held = 1});
    const Probe::Recovered second = probe.lose({.lost = 1});
    if (!design_.cuts_gradually()) {
      return second.at_once < second.before;
    }
    return second.at_end < 0.93 * beta_ * (design_.acks_first ? 2 : 1) * first;
  }

  void measure_slow_start_limit() {
    Probe probe = full_at(16);
    const double before = probe.window();
    probe.ack({.acked = 12});
    design_.slow_start_limit = std::clamp<std::int64_t>(std::llround(probe.window() - before), 1,
                                                        design_.slow_start_limit);
  }

  // Slow start on a path whose RTT rises by half after the first round, against one where it stays.
  void measure_hystart() {
    Connection<> with_hystart = connection();
    with_hystart.hystart = true;
    const auto after_two_rounds_of = [&](Time rtt, Time spacing) {
      Probe probe{controller_, with_hystart, 100_ms};
      probe.round(1, spacing);
      probe.set_rtt(rtt);
      probe.round(1, spacing);
      probe.round(1, spacing);
      return probe;
    };
    const double unhindered = after_two_rounds_of(100_ms, {}).window();
    Probe probe = after_two_rounds_of(150_ms, 100_us);
    const double slowed = probe.window();
    design_.hystart = slowed < 0.9 * unhindered;
    if (design_.hystart) {
      // RFC 9406 §4.2's conservative phase adds a quarter.
      probe.round(1);
      recognise("hystart", is_within(probe.window() / slowed, {1.2, 1.3}));
    }
  }

  void recognise(const char* mechanism, bool is_as_in_rfc) {
    if (is_as_in_rfc) {
      result_.recognised.emplace_back(mechanism);
    }
  }

  // The windows of one epoch, each round, up to a large one.
  struct Growth {
    double w_max = 0;
    std::vector<double> windows;

    [[nodiscard]] double per_round() const {
      return (windows.back() - windows.front()) / static_cast<double>(windows.size() - 1);
    }

    // In which round, with its fraction, the window reaches `packets`.
    [[nodiscard]] std::optional<double> reaches(double packets) const {
      for (std::size_t i = 1; i < windows.size(); ++i) {
        if (windows[i - 1] < packets && windows[i] >= packets) {
          return static_cast<double>(i) - (windows[i] - packets) / (windows[i] - windows[i - 1]);
        }
      }
      return std::nullopt;
    }
  };

  Growth grow(Time rtt, std::size_t group, std::size_t rounds) {
    Probe probe = full_at(20, rtt);
    Growth growth{probe.lose({.lost = 1}).before, {probe.window()}};
    do {
      probe.round(group);
      growth.windows.push_back(probe.window());
    } while (growth.windows.size() <= rounds && probe.window() < large_window - 12);
    return growth;
  }

  // NewReno's growth depends on rounds alone, and CUBIC's also on the clock.
  void measure_growth() {
    constexpr Time long_rtt = 500_ms;
    const Growth quick = grow(20_ms, 1, 16);
    const Growth slow = grow(long_rtt, 1, 30);
    const bool reads_clock =
        slow.per_round() > 1.5 * quick.per_round() + 0.1 && slow.per_round() > 1.25;
    design_.reno = !reads_clock && is_within(quick.per_round(), {0.8, 1.2});
    design_.fits_family = reads_clock || design_.reno;
    if (!design_.fits_family) {
      result_.rejected["family"] = std::nullopt;
    } else if (reads_clock) {
      measure_c(slow, long_rtt);
    }

    const bool lags =
        grow(20_ms, whole_flight, 16).per_round() < 0.6 * quick.per_round() ||
        (reads_clock && grow(long_rtt, whole_flight, slow.windows.size() - 1).per_round() <
                            0.6 * slow.per_round());
    design_.growth_counts = lags ? GrowthCounts::acks : GrowthCounts::bytes;
  }

  // Past the plateau, the cube root of the window's excess rises by the cube root of C a second,
  // whenever the epoch began and however far the window lags.
  void measure_c(const Growth& growth, Time rtt) {
    const double low = 16;
    const double high = large_window - 12 - growth.w_max;
    const std::optional<double> from = growth.reaches(growth.w_max + low);
    const std::optional<double> to = growth.reaches(growth.w_max + high);
    if (!from || !to || high < 2 * low) {
      result_.rejected["c"] = std::nullopt;
      return;
    }
    const double c =
        std::pow((std::cbrt(high) - std::cbrt(low)) / ((*to - *from) * real_seconds(rtt)), 3);
    // This is good to about a tenth.
    if (!is_within(c, {design_.c / 1.2, design_.c * 1.2})) {
      const double tidy = rounded(c, c < 0.3 ? 50 : 10);
      if (is_within(tidy, plausible_c)) {
        design_.c = tidy;
      } else {
        result_.rejected["c"] = tidy;
      }
    }
  }

  // After a second loss below the first peak, where is the plateau?
  void measure_convergence() {
    constexpr Time rtt = 250_ms;
    Probe probe = full_at(large_window, 20_ms);
    probe.lose({.lost = 1});
    probe.fill();
    // A loss of a fifth of the window is not taken for spurious.
    const double prior = probe.lose({.lost = design_.undo ? probe.flight() / 4 : 1}).before;
    const Time k{std::llround(1e6 * std::cbrt(prior * (1 - design_.beta) / design_.c))};
    probe.set_rtt(rtt);
    const std::size_t group = design_.growth_counts == GrowthCounts::bytes ? 8 : 1;
    for (const Time end = probe.now() + k; probe.now() < end && probe.is_running();) {
      probe.round(group);
    }
    // Midway between the two plateaus.
    design_.fast_convergence = probe.window() < prior * (3 + design_.beta) / 4;
  }

  // Whether the length of a pause matters, though a very long one earns next to nothing.
  void measure_short_pauses() {
    const auto window_after = [&](Time pause) {
      Probe probe = full_at(48);
      probe.lose({.lost = 1});
      probe.round(2);
      probe.drain();
      probe.wait(pause);
      for (int round = 0; round < 3; ++round) {
        probe.round(2);
      }
      return probe.window();
    };
    const double brief = window_after(150_ms);
    const double lasting = window_after(60_s);
    design_.counts_short_pauses =
        lasting <= brief + 3 &&
        (std::abs(brief - lasting) > 0.5 || std::abs(window_after(850_ms) - lasting) > 0.5);
  }

  // A maximum in packets and one in bytes both show soonest with the largest packets.
  void measure_maximum() {
    Connection<> large = connection(65'527);
    if (Probe{controller_, large, {}}.window() < 2) {
      large = connection(1'500);
    }
    const std::optional<double> at_large = plateau(large, 32);
    if (!at_large) {
      return;
    }
    design_.keeps_maximum = true;
    const Connection<> small = connection(1'200);
    const std::optional<double> at_small = plateau(small, 1);
    const double bytes =
        at_small ? *at_small * real_bytes(small.mss) : *at_large * real_bytes(large.mss);
    const double packets = bytes / real_bytes(small.mss);
    // The last ACK may pass it by its 32 packets.
    const bool is_in_packets = at_small && is_within(*at_large - *at_small, {-0.5, 32});
    if (packets < least_maximum - 0.5) {
      result_.rejected["maximum_packets"] = std::round(packets);
    } else if (is_in_packets) {
      design_.maximum_packets = std::llround(packets);
    } else {
      design_.maximum_bytes = std::llround(bytes);
    }
  }

  // The window at which slow start stops for good, or to which a huge initial one is clamped.
  std::optional<double> plateau(const Connection<>& usual, std::size_t group) {
    Probe probe{controller_, usual, 100_ms};
    int still = 0;
    // Even the slowest congestion avoidance adds a packet in this many rounds.
    for (int round = 0; round < 14 && probe.window() < probed_packets && still < 4; ++round) {
      const double before = probe.window();
      probe.round(design_.growth_counts == GrowthCounts::bytes ? group : 1);
      still = probe.window() == before ? still + 1 : 0;
    }
    if (still == 4 && probe.is_running()) {
      return probe.window();
    }
    // Its bytes still fit in 31 bits.
    const Connection<> huge = connection(usual.mss.value, 20'000);
    Probe clamped{controller_, huge, 100_ms};
    clamped.send(1);
    clamped.drain();
    const double asked = real_bytes(huge.initial_window) / real_bytes(huge.mss);
    return is_within(clamped.window(), {probed_packets, asked - 1})
               ? std::optional{clamped.window()}
               : std::nullopt;
  }

  Controller& controller_;
  const Narrowing& world_;
  Measurement result_;
  Parameters& design_ = result_.parameters;
  // As the probe found it.
  double beta_ = 1;
};

}  // namespace

Measurement measure(Controller& controller, const Narrowing& world) {
  Measurement measurement;
  controller.run_ahead([&] { measurement = Prober{controller, world}.measure(); });
  return measurement;
}

}  // namespace cubicheck::judge
