#pragma once

#include <random>

#include "fuzz/input.hpp"

namespace cubicheck::fuzz {

using Random = std::mt19937_64;

[[nodiscard]] Input random_bytes(std::size_t size, Random& random);

// An input whose schedule is near that of `input`. Steps that are new in it come from `donor`, so
// it stays in the world that the two were drawn from.
[[nodiscard]] Input mutated(std::span<const std::uint8_t> input, const Input& donor,
                            Random& random);

}  // namespace cubicheck::fuzz
