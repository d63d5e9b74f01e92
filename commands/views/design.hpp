#pragma once

#include "properties/property.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

[[nodiscard]] report::Json value_of(const NamedParameter& parameter, const Parameters& design);

// Says which design was judged, how it came to be, and what the profile narrowed.
void add_design(report::Document& document, const Criteria& criteria);

}  // namespace cubicheck::commands
