#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "check/result.hpp"

// For the files that write `--json` output.
namespace cubicheck {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json result_json(const Result& result);

// `body` with the version in front, as it is printed.
[[nodiscard]] std::string json_document(const Json& body);

}  // namespace cubicheck
