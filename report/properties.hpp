#pragma once

#include <string>

#include "properties/property.hpp"
#include "report/style.hpp"

// The catalogue and its parameters, as `cubicheck properties` lists them.
namespace cubicheck {

[[nodiscard]] std::string properties_text(const Criteria& criteria, const Style& style);
[[nodiscard]] std::string properties_json(const Criteria& criteria);

}  // namespace cubicheck
