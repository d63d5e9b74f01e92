#pragma once

#include "check/result.hpp"
#include "commands/replay/result.hpp"

namespace cubicheck {

// Runs `stored`, which was read from `path`, against `subject`.
[[nodiscard]] Replay replay(const Trace& stored, const std::string& path, const Subject& subject,
                            const Criteria& criteria);

// Shrinks `stored` for the property that it names if that is violated, else for the gravest that
// is. Throws if none is.
[[nodiscard]] Result minimize_trace(const Trace& stored, const std::string& path,
                                    const Subject& subject, const Criteria& criteria);

// Shrinks a violation of the one property of `criteria`, replays the result on the subject and
// explains it. Nothing if the violation does not recur.
[[nodiscard]] std::optional<Counterexample> minimize_and_confirm(const Subject& subject,
                                                                 const Criteria& criteria,
                                                                 const Schedule& violation);
[[nodiscard]] std::optional<Counterexample> minimize_and_confirm(const Subject& subject,
                                                                 const Criteria& criteria,
                                                                 const Trace& violation);

}  // namespace cubicheck
