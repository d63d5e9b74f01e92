#pragma once

#include <string>
#include <vector>

#include "judge/result.hpp"

namespace cubicheck {

// Writes the trace into `folder` under a name made from its content, so that it never replaces a
// different one. Returns the path.
[[nodiscard]] std::string save_trace(const std::string& folder, const Trace& trace);

// Writes the result's counterexample to `path` and notes there how to replay it. Returns its
// events. Throws InputError rather than replace a different file.
std::size_t save_as(const std::string& path, const judge::Subject& subject, Result& result);

// The words after `cubicheck` that replay the trace at `path` and fail on `property`. The subject
// is named only where the trace's own header would not select it.
[[nodiscard]] std::vector<std::string> replay_command(const std::string& path,
                                                      const Property& property,
                                                      const judge::Subject* subject);

// The `.jsonl` files in and under `folder`, sorted.
[[nodiscard]] std::vector<std::string> traces_under(const std::string& folder);

}  // namespace cubicheck
