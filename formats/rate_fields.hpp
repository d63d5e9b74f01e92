#pragma once

#include "formats/json_fields.hpp"
#include "formats/near_misses.hpp"
#include "model/bottleneck.hpp"
#include "model/phase.hpp"

// A phase and a bottleneck as JSON. Failures throw InputError, and the caller adds the place.
namespace cubicheck::formats {

// JSON's null is no phase.
[[nodiscard]] Phase read_phase(const json::Value& value);
// Whether `value` is there, and `read_phase` takes it.
[[nodiscard]] bool is_phase(const json::Value* value);

[[nodiscard]] Bottleneck read_bottleneck(const json::Value& in);
[[nodiscard]] nlohmann::ordered_json write_bottleneck(const Bottleneck& bottleneck);
void check_bottleneck_keys(const json::Value& in, NearMisses& near_misses);

}  // namespace cubicheck::formats
