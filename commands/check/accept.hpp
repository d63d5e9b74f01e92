#pragma once

#include "commands/check/check.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

// Adds each error as a known finding to the profile at `path`, which may be new, and checks again,
// until none is left. The document is that of the last check, with the profile attached.
[[nodiscard]] report::Document accept_findings(Selection selection, const std::string& path,
                                               const CheckOptions& options);

}  // namespace cubicheck::commands
