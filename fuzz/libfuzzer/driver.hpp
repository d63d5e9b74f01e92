#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/input.hpp"

namespace cubicheck {

struct FuzzTarget {
  std::function<void(std::span<const std::uint8_t>)> test;
  std::function<fuzz::Input(std::span<const std::uint8_t>)> mutate;
};

// Why this build has no libFuzzer. Empty if it has.
[[nodiscard]] std::string why_libfuzzer_is_missing();

// `more`, after the flags that leave signals, limits and crash files to the caller.
[[nodiscard]] std::vector<std::string> libfuzzer_flags(std::uint64_t seed,
                                                       const std::vector<std::string>& more);

// Hands the process over to libFuzzer, with its own flags and corpus folders. It never returns, so
// call it in a child process.
[[noreturn]] void drive_libfuzzer(std::vector<std::string> flags, FuzzTarget target);

}  // namespace cubicheck
