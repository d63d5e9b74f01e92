#pragma once

#include <functional>
#include <string>

#include "fuzz/search_options.hpp"

namespace cubicheck {

struct CheckOptions {
  bool rapidcheck = true;
  bool libfuzzer = true;
  bool z3 = true;
  SearchOptions search;
  // For all proofs together. With no such limit, the solver has a budget of work.
  double proof_seconds = std::numeric_limits<double>::infinity();
  // Report a property that no chosen engine can handle, because the user asked for it by name.
  bool properties_were_named = false;
  bool strict = false;
  // Folders: where counterexamples go, saved ones to replay first, and where obligations go.
  std::string out = "counterexamples";
  std::string saved_traces;
  std::string emit_smt2;
  // A line on what is happening now.
  std::function<void(std::string_view)> progress;
  // How many things are done at once. 0: one for each core, and two at least.
  std::int64_t jobs = 0;
  // A file with the invariant of a user's code, to try first and then to write.
  std::string invariant;
};

}  // namespace cubicheck
