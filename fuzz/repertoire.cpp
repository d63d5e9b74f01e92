#include "fuzz/repertoire.hpp"

#include <algorithm>
#include <array>

#include "judge/deadline.hpp"
#include "network/extra_events.hpp"
#include "network/schedule_bytes.hpp"

namespace cubicheck::fuzz {
namespace {

using ExtraEventChoices = std::array<std::uint8_t, network::extra_event_bytes>;

// No loss and an ACK for each packet. After a round or so the RTT rises, and stays there.
void make_rising_slow_start(Schedule& schedule, std::uint64_t choice) {
  constexpr std::array rtts{10_ms, 20_ms, 50_ms, 100_ms};
  const Time rtt = rtts.at(choice % rtts.size());
  const Step later{.acked = 1, .rtt = rtt * 3 / 2 + 5_ms, .repeat = 3'000};
  schedule.connection.hystart = true;
  schedule.connection.initial_window = schedule.connection.mss * 10;
  schedule.steps = {
      {.acked = 1, .rtt = rtt, .repeat = 10 + static_cast<std::int64_t>(choice / 4 % 8)}, later};
  schedule.calm = later;
  schedule.max_events = choice / 32 % 4 == 0 ? 3'500 : 700;
}

}  // namespace

Repertoire Repertoire::of(Controller& controller, const Criteria& criteria) {
  try {
    controller.start({});
  } catch (const judge::OutOfTime&) {
    // The search's first run will say so.
    return {};
  }
  const auto needs_it = [&](const Property& property) {
    return property.needs_long_slow_start && unfit_for(property, criteria.parameters).empty();
  };
  return {controller.features(),
          std::any_of(criteria.properties.begin(), criteria.properties.end(), needs_it)};
}

Schedule Repertoire::added_to(Schedule schedule, std::mt19937_64& random) const {
  if (has_hystart && random() % 32 == 0) {
    make_rising_slow_start(schedule, random());
  } else if ((features & feature::of_version_2) != 0) {
    ExtraEventChoices choices{};
    const auto draw = [&] { return static_cast<std::uint8_t>(random()); };
    // Half of the runs keep to the old events, since some of the new ones end what can be judged.
    std::generate_n(choices.begin(), random() % 2 == 0 ? 2 : choices.size(), draw);
    for (std::size_t i = 2; i < choices.size() && choices.at(i) != 0; i += 2) {
      for (int tries = 0; tries < 3 && !network::adds_event(choices.at(i), features); ++tries) {
        choices.at(i) = draw();
      }
    }
    network::add_extra_events(schedule, features, choices);
  }
  return schedule;
}

Schedule Repertoire::decoded(std::span<const std::uint8_t> bytes, int layout) const {
  Schedule schedule = decode_schedule(bytes);
  if (layout < 2) {
    return schedule;
  }
  ExtraEventChoices choices{};
  std::copy_n(bytes.rbegin(), std::min(bytes.size(), choices.size()), choices.begin());
  if (has_hystart && choices[1] == 0xA5) {
    make_rising_slow_start(schedule, choices[2]);
  } else if ((features & feature::of_version_2) != 0) {
    network::add_extra_events(schedule, features, choices);
  }
  return schedule;
}

}  // namespace cubicheck::fuzz
