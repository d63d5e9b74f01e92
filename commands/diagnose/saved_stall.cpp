// Apart from the rest of a trial, so that the fuzzer of logs links without the minimizer.

#include "commands/counterexamples.hpp"
#include "commands/diagnose/controller_trial.hpp"
#include "commands/replay/replay.hpp"

namespace cubicheck::diagnose {

Result ControllerTrial::save_stall(const Diagnosis& diagnosis, const std::string& folder) const {
  Result result = commands::minimize_trace(as_read(diagnosis.trace.value(), diagnosis.reading),
                                           diagnosis.file, judged_);
  commands::note_saved(judged_, result,
                       commands::save_trace(folder, result.counterexample.value().trace));
  return result;
}

}  // namespace cubicheck::diagnose
