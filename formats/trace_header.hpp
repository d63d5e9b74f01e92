#pragma once

#include "formats/json_fields.hpp"
#include "judge/trace.hpp"

namespace cubicheck::formats {

// A trace with no events yet. `header_line` is the inverse.
[[nodiscard]] Trace read_header(const json::Value& header);

}  // namespace cubicheck::formats
