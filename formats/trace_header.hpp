#pragma once

#include "formats/json_fields.hpp"
#include "network/trace.hpp"

namespace cubicheck {

// A trace with no events yet. `header_line` is the inverse.
[[nodiscard]] Trace read_header(const json::Value& header);

}  // namespace cubicheck
