#pragma once

#include "commands/selection.hpp"
#include "fuzz/property_search.hpp"
#include "judge/result.hpp"

// From a violation to a small trace that is confirmed, explained, saved and can be run again.
namespace cubicheck::commands {

// Replays a minimized trace on the subject and explains it. Nothing if there is no such trace, or
// `property` holds on it.
[[nodiscard]] std::optional<Counterexample> confirm(const Case& judged, const Property& property,
                                                    std::optional<Trace> minimized);

// What a search amounts to, with any violation minimized, within `seconds`, and confirmed.
[[nodiscard]] Result conclude_search(const Case& judged, const Property& property,
                                     std::string_view engine, const fuzz::Found& found,
                                     double seconds = HUGE_VAL);

// Writes the trace into `folder` under a name made from its content, so that it never replaces a
// different one. Returns the path.
[[nodiscard]] std::string save_trace(const std::string& folder, const Trace& trace);

// The words after `cubicheck` that replay the trace at `path` under the case's subject and profile.
// `names_subject` unless the trace's own header would select it.
[[nodiscard]] std::vector<std::string> replay_words(const Case& judged, const std::string& path,
                                                    bool names_subject);
// Notes in the result's counterexample that cubicheck saved it at `path`, and how to replay it.
void note_saved(const Case& judged, Result& result, const std::string& path);

}  // namespace cubicheck::commands
