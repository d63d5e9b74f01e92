#include "fuzz/bottleneck_worlds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace cubicheck::fuzz {
namespace {

// From 4 kbit/s to 40 Gbit/s.
constexpr double slowest_link = 500;
constexpr double fastest_link = 5e9;
constexpr double most_bdp_packets = 1'200;
constexpr Time longest_rtt = 600_ms;
// Long enough for two ProbeRTTs, and for an old least RTT to be forgotten.
constexpr Time long_stage = 25_s;

// A few worlds open with over 2^32 bytes, in the largest packets there are.
constexpr std::int64_t long_haul_packets = 70'000;
// A buffer that is sized for a faster link holds seconds of a slower one.
constexpr Time longest_queue = 8_s;
constexpr std::size_t first_upset_choice = 20;

class WorldDrawer {
 public:
  explicit WorldDrawer(std::span<const std::uint8_t> bytes) {
    std::seed_seq seeds(bytes.begin(), bytes.end());
    seeds.generate(choices_.begin(), choices_.end());
    world_.connection.seed = choices_.back();
    std::copy_n(bytes.begin(), std::min(bytes.size(), choices_.size()), choices_.begin());
  }

  Schedule draw() {
    draw_path();
    draw_receiver();
    // Many a connection is born into light use.
    const Time opening =
        among({0_s, 0_s, rounds(3), rounds(20), rounds(50), rounds(50), rounds(90), 12_s});
    add(calm_, opening);
    if (is_long_haul_) {
      world_.bottleneck.stages = {calm_};
      world_.bottleneck.stages[0].lasts = time_for(long_haul_packets);
    }
    if (among({true, true, false}) && opening == Time{}) {
      trickle();
    }
    next_ = first_upset_choice;
    for (int upsets = among({0, 1, 1, 1, 1, 2, 2, 3}); upsets > 0; --upsets) {
      draw_upset();
      if (const Time calm = among({0_s, rounds(5), rounds(50), rounds(150)}); upsets > 1) {
        add(calm_, calm);
      }
    }
    add(calm_, among({1_us, 1_us, 1_us, 14_s, long_stage}));
    draw_queue();
    // There is room for the calm to go on while a response is owed.
    world_.max_events = std::max<std::int64_t>(100'000, 6 * packets_a_stage_) +
                        (is_long_haul_ ? 2 * long_haul_packets : 0);
    return world_;
  }

 private:
  template <class T>
  T among(std::initializer_list<T> values) {
    return values.begin()[choices_.at(next_++) % 256 % values.size()];
  }

  [[nodiscard]] Bytes mss() const { return world_.connection.mss; }
  [[nodiscard]] Time time_for(double packets) const {
    return {std::llround(packets * static_cast<double>(mss().value) * 1e6 /
                         static_cast<double>(calm_.rate))};
  }
  [[nodiscard]] double packets_in(Time time) const {
    return static_cast<double>(time.value) * static_cast<double>(calm_.rate) / 1e6 /
           static_cast<double>(mss().value);
  }
  [[nodiscard]] Time rounds(std::int64_t count) const {
    return (calm_.rtt + world_.bottleneck.ack_hold + time_for(2)) * count;
  }

  void set_bdp(double packets) {
    const double rate = std::min(packets, is_small_ ? 25 : most_bdp_packets) *
                        static_cast<double>(mss().value) * 1e6 /
                        static_cast<double>(calm_.rtt.value);
    calm_.rate = std::llround(std::clamp(rate, slowest_link, fastest_link));
  }

  // Most worlds are small, since a run costs by the packet and a controller's clock by the second.
  void draw_path() {
    is_long_haul_ = choices_.at(next_) % 64 == 63;
    is_small_ = among({true, false, false, false});
    const Bytes size = among({1'200_bytes, 1'200_bytes, 1'350_bytes, 1'350_bytes, 1'448_bytes,
                              1'460_bytes, 1'500_bytes, 9'000_bytes});
    world_.connection.mss = is_long_haul_ ? 65'527_bytes : size;
    world_.connection.initial_window = mss() * among({10, 10, 10, 10, 10, 4, 16, 32});
    packets_a_stage_ = among({4'000, 4'000, 4'000, 4'000, 8'000, 8'000, 8'000, 30'000});
    packets_a_stage_ /= is_small_ ? 2 : 1;

    calm_.rtt = among({80_us, 200_us, 500_us, 1_ms, 2_ms, 5_ms, 10_ms, 20_ms, 30_ms, 40_ms, 60_ms,
                       80_ms, 120_ms, 200_ms, 300_ms, 550_ms});
    calm_.rtt += calm_.rtt * among({0, 0, 0, 0, 7, 13, 21, 29}) / 100;
    const double bdp =
        among<double>({0.25, 0.6, 1, 2, 3, 5, 7, 10, 12, 16, 20, 25, 32, 50, 100, 300});
    set_bdp(is_small_ ? std::min(bdp, 4 + std::sqrt(bdp)) : bdp);
  }

  // In proportion to the most that any stage has on its way.
  void draw_queue() {
    Bottleneck& path = world_.bottleneck;
    double most = 0;
    double slowest = fastest_link;
    for (const PathStage& stage : path.stages) {
      slowest = std::min(slowest, static_cast<double>(stage.rate));
      most = std::max(most, static_cast<double>(stage.rate) *
                                static_cast<double>((stage.rtt + path.ack_hold * 4).value) / 1e6);
    }
    next_ = choices_.size() - 3;
    const auto size = static_cast<double>(mss().value);
    const double packets = most / size * among<double>({0.1, 0.25, 0.8, 1, 1.5, 2, 4, 10});
    const double limit =
        std::max(8.0, slowest * static_cast<double>(longest_queue.value) / 1e6 / size);
    path.queue =
        mss() * std::llround(std::min(std::max(packets, among<double>({4, 8, 16, 40})), limit));
  }

  void draw_receiver() {
    Bottleneck& path = world_.bottleneck;
    path.ack_every = among({1, 2});
    const Time rtt = calm_.rtt;
    const Time hold = among({0_s, 0_s, 0_s, 0_s, 0_s, 0_s, 0_s, 0_s, 0_s, rtt / 8, rtt / 4, rtt / 3,
                             rtt, rtt * 2, 4_ms, 20_ms});
    path.ack_hold = std::min({hold, 40_ms, time_for(is_small_ ? 10 : 100)});
    path.jitter = among({0_s, 0_s, rtt / 50, rtt / 10});
  }

  // A stage is cut short where it would cost too many packets.
  void add(PathStage stage, Time lasts) {
    double packets_a_second = packets_in(1_s);
    if (stage.pause > Time{}) {
      const double offered = static_cast<double>(stage.burst.value) /
                             static_cast<double>(mss().value) * 1e6 /
                             static_cast<double>(stage.pause.value);
      packets_a_second = std::min(packets_a_second, offered);
    }
    const double affordable = static_cast<double>(packets_a_stage_) / packets_a_second * 1e6;
    stage.lasts = {std::llround(std::min(static_cast<double>(lasts.value), affordable))};
    if (stage.lasts > Time{}) {
      world_.bottleneck.stages.push_back(stage);
    }
  }

  // Each takes the same number of choices, so that a change to one leaves the others alone.
  void draw_upset() {
    using Upset = void (WorldDrawer::*)();
    const std::size_t end = next_ + 4;
    (this->*among<Upset>({&WorldDrawer::raise_rate, &WorldDrawer::lower_rate,
                          &WorldDrawer::lower_rate, &WorldDrawer::change_rtt,
                          &WorldDrawer::change_rtt, &WorldDrawer::lose, &WorldDrawer::lose,
                          &WorldDrawer::police, &WorldDrawer::pause, &WorldDrawer::pause,
                          &WorldDrawer::trickle}))();
    next_ = end;
  }

  void raise_rate() {
    const std::int64_t before = calm_.rate;
    set_bdp(packets_in(calm_.rtt) * among({1.5, 2.0, 4.0, 10.0}));
    calm_.rate = std::max(calm_.rate, before);
  }

  void lower_rate() {
    calm_.rate =
        std::max(calm_.rate / among({2, 3, 5, 10}), static_cast<std::int64_t>(slowest_link));
  }

  // What follows from a rise shows only after many seconds, which a fast link cannot afford.
  void change_rtt() {
    const std::int64_t factor = among({2, 2, 4, 8});
    const Time risen = std::min({calm_.rtt * factor, longest_rtt, time_for(most_bdp_packets)});
    const bool can_rise = packets_in(long_stage) < static_cast<double>(3 * packets_a_stage_);
    calm_.rtt = can_rise && risen > calm_.rtt ? risen : std::max(calm_.rtt / factor, 50_us);
  }

  // The slowest links leave a sound estimate no room to fall.
  void add_if_fast_enough(const PathStage& stage, Time lasts) {
    add(stage, time_for(1) <= 100_ms ? lasts : Time{});
  }

  void lose() {
    PathStage stage = calm_;
    stage.loss = among({10, 30, 50, 100, 200, 300, 500, 1'000});
    const std::int64_t count = among({2, 8, 30, 60});
    add_if_fast_enough(stage, rounds(stage.loss < 500 ? count : count / 4 + 1));
  }

  void police() {
    PathStage stage = calm_;
    stage.policer = calm_.rate / among({2, 4, 10});
    add_if_fast_enough(stage, rounds(among({15, 40, 100})));
  }

  // The longest outlasts a clock of 2^32 microseconds.
  void pause() {
    PathStage stage = calm_;
    stage.pause = among({rounds(4), 1_s, 6_s, 11_s, 12_s, 30_s, 300_s, 4'400_s});
    add(stage, stage.pause);
  }

  void trickle() {
    PathStage stage = calm_;
    stage.burst = mss() * among({1, 1, 2, 4});
    stage.pause = among({rounds(1) / 2, rounds(1) * 3 / 4, rounds(3), std::max(rounds(1), 100_ms)});
    add(stage, among({rounds(20), rounds(150), 12_s, 12_s, long_stage}));
  }

  bool is_small_ = false;
  std::array<std::uint32_t, bottleneck_choices> choices_{};
  std::size_t next_ = 0;
  Schedule world_;
  // The path as it is between upsets.
  PathStage calm_;
  std::int64_t packets_a_stage_ = 0;
  bool is_long_haul_ = false;
};

}  // namespace

Schedule bottleneck_world(std::span<const std::uint8_t> bytes) { return WorldDrawer{bytes}.draw(); }

}  // namespace cubicheck::fuzz
