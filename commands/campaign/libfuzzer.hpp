#pragma once

#include <cstdint>
#include <string_view>

#include "fuzz/libfuzzer/covered_model.hpp"
#include "fuzz/libfuzzer/driver.hpp"

// How a campaign talks to libFuzzer.
namespace cubicheck::campaign {

// The number that follows the last `marker` in libFuzzer's log, or 0.
[[nodiscard]] std::int64_t number_after(std::string_view marker, std::string_view log);

}  // namespace cubicheck::campaign
