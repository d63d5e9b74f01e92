#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "network/subject.hpp"

// How a campaign talks to libFuzzer.
namespace cubicheck::campaign {

// `more`, after the flags that leave signals, limits and files to the campaign.
[[nodiscard]] std::vector<std::string> libfuzzer_flags(const std::vector<std::string>& more);

// The subject's controller, with coverage counters if it is the model.
[[nodiscard]] std::unique_ptr<Controller> covered_controller(const Subject& subject);

// The number that follows the last `marker` in libFuzzer's log, or 0.
[[nodiscard]] std::int64_t number_after(std::string_view marker, std::string_view log);

}  // namespace cubicheck::campaign
