#pragma once

#include "commands/outputs.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

struct PropertiesRequest {
  CriteriaFlags criteria;
  OutputFlags output;
};

// The catalogue and its parameters, as a profile has them.
[[nodiscard]] report::Document run_properties(const PropertiesRequest& request);

}  // namespace cubicheck::commands
