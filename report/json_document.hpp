#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "judge/result.hpp"

// For the files that write `--json` output.
namespace cubicheck {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json result_json(const Result& result);

// What a profile says of the property, if anything.
void add_excuse(Json& json, const Property& property);

// `body` with the version in front, as it is printed.
[[nodiscard]] std::string json_document(const Json& body);

}  // namespace cubicheck
