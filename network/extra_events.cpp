#include "network/extra_events.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace cubicheck::network {
namespace {

struct Episode {
  Features needs = 0;
  std::vector<Step> steps;
};

// `variant` is from 0 to 15. The steps' RTTs are left for the caller.
Episode episode(unsigned kind, unsigned variant) {
  constexpr std::array<std::int64_t, 4> counts{1, 2, 3, all_packets};
  constexpr std::array sizes{1200_bytes, 1280_bytes, 1452_bytes, 1500_bytes};
  const std::int64_t count = counts.at(variant % 4);
  const std::int64_t few = std::min<std::int64_t>(count, 4);
  const std::int64_t other = counts.at(variant / 4);
  // None, half of the time.
  const std::int64_t lost = variant < 8 ? 0 : variant < 12 ? 1 : 3;
  const Step cut{.delay = 1_us, .lost = few, .acked = other};
  switch (kind) {
    case 4:
      return {feature::late_ack, {{.lost = few, .acked = other, .late = all_packets}}};
    case 5:
      return {feature::late_ack, {cut, {.acked = other, .repeat = few, .late = 1}}};
    // The late ACK is of the first cut's packets, and not of the second's.
    case 6:
      return {feature::late_ack,
              {cut, {}, {.delay = 1_us, .lost = 1, .late = few, .still_lost = 1}}};
    case 7:
      return {feature::late_ack, {cut, {}, {.delay = 1_us, .marked = 1, .late = count}}};
    case 8:
      return {feature::probe_timeout, {{.lost = lost, .probe_timeouts = few}}};
    case 9:
      return {feature::retransmission_timeout,
              {{.timeouts = few, .late = lost > 1 ? all_packets : lost}}};
    case 10:
      return {feature::discard, {{.lost = lost, .discarded = count}}};
    case 11:
      return {feature::mss, {{.lost = lost, .mss = sizes.at(variant % 4)}}};
    case 12:
      return {feature::path, {{.lost = variant < 4 ? 0 : other, .path = 1}}};
    case 13:
      return {feature::uncounted, {{.delay = 1_us, .lost = lost, .uncounted = few}}};
    case 14:
      return {feature::mtu_probe, {{}, {.delay = 1_us, .lost = variant < 4 ? 0 : few, .probe = 1}}};
    default:
      return {};
  }
}

}  // namespace

bool adds_event(std::uint8_t choice, Features features) {
  const Features needs = episode(choice / 16U, 0).needs;
  return (needs & features) != 0;
}

void add_extra_events(Schedule& schedule, Features features,
                      std::span<const std::uint8_t, extra_event_bytes> choices) {
  // A day, the last seconds before 2^32 µs and before 2^32 ms, and the Unix time of 2023.
  constexpr std::array<Time, 8> starts{
      {{}, {}, {}, {}, 86'400_s, 4'294_s, 4'294'967_s, 1'700'000'000_s}};
  constexpr std::array<Time, 8> delays{{{}, {}, {}, {}, {}, 1_ms, 5_ms, 25_ms}};
  if ((features & feature::clock) != 0) {
    schedule.connection.start = starts.at(choices[0] % starts.size());
  }
  for (std::size_t i = 2; i < choices.size(); i += 2) {
    Episode added = episode(choices[i] / 16U, choices[i] % 16U);
    if ((added.needs & ~features) != 0) {
      continue;
    }
    // A run may end long before its steps do, so early places are likelier.
    const std::size_t places =
        std::min<std::size_t>(schedule.steps.size(), choices[i + 1] / 32U) + 1;
    const std::size_t place = choices[i + 1] % 32U % places;
    for (Step& step : added.steps) {
      step.rtt = (place < schedule.steps.size() ? schedule.steps[place] : schedule.calm).rtt;
    }
    schedule.steps.insert(schedule.steps.begin() + static_cast<std::ptrdiff_t>(place),
                          added.steps.begin(), added.steps.end());
  }
  if ((features & feature::sender_state) != 0) {
    for (Step& step : schedule.steps) {
      step.ack_delay = delays.at(choices[1] % delays.size());
    }
  }
}

}  // namespace cubicheck::network
