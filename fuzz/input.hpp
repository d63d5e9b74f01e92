#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "network/schedule.hpp"

// A schedule as a search keeps it. In layout 2, an input that opens with a mark of eight bytes is a
// schedule written out, or the choices that make a world with a bottleneck. Layout 3 adds a mark
// for such a world with episodes. Any other input means what it did in layout 1.
namespace cubicheck::fuzz {

using Input = std::vector<std::uint8_t>;

inline constexpr std::size_t max_input_bytes = 4'096;
// Steps and events beyond these are left out.
inline constexpr std::size_t max_input_steps = 64;
inline constexpr std::int64_t max_input_events = 8'000;

// `schedule` has no bottleneck.
[[nodiscard]] Input input_of(Schedule schedule);
// `choices` are those of a world, and then those of its episodes.
[[nodiscard]] Input bottleneck_input(std::span<const std::uint8_t> choices);
// All of those choices, with zeros for any that are missing. Nothing if it has no bottleneck.
[[nodiscard]] std::optional<Input> bottleneck_choices_in(std::span<const std::uint8_t> input);
// Any bytes make a legal schedule.
[[nodiscard]] Schedule schedule_of(std::span<const std::uint8_t> input);

// Puts as much of `input` as fits into libFuzzer's buffer, and returns how much that is.
[[nodiscard]] std::size_t overwrite(std::span<std::uint8_t> buffer, const Input& input);

}  // namespace cubicheck::fuzz
