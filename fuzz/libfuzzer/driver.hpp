#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace cubicheck {

inline constexpr std::size_t max_fuzz_input_bytes = 256;

// Why this build has no libFuzzer. Empty if it has.
[[nodiscard]] std::string why_libfuzzer_is_missing();

// `more`, after the flags that leave signals, limits and crash files to the caller.
[[nodiscard]] std::vector<std::string> libfuzzer_flags(std::uint64_t seed,
                                                       const std::vector<std::string>& more);

// Hands the process over to libFuzzer, with its own flags and corpus folders. It never returns, so
// call it in a child process.
[[noreturn]] void drive_libfuzzer(
    std::vector<std::string> flags,
    std::function<void(std::span<const std::uint8_t>)> test_one_input);

}  // namespace cubicheck
