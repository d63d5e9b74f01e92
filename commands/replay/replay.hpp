#pragma once

#include "commands/replay/result.hpp"
#include "commands/selection.hpp"

namespace cubicheck::commands {

// Runs `stored`, which was read from `path`.
[[nodiscard]] Replay replay(const Trace& stored, const std::string& path, const Case& judged);

// Shrinks `stored` for the property that it names if that is violated, else for the gravest that
// is. Throws InputError if none is.
[[nodiscard]] Result minimize_trace(const Trace& stored, const std::string& path,
                                    const Case& judged);

[[nodiscard]] std::string describe(const std::string& path, const Mismatch& mismatch);

}  // namespace cubicheck::commands
