#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fuzz/search.hpp"
#include "judge/result.hpp"

namespace cubicheck {

struct CheckOptions {
  bool rapidcheck = true;
  bool libfuzzer = true;
  bool z3 = true;
  SearchOptions search;
  // For all proofs together.
  double proof_seconds = 60;
  // Report a property that no chosen engine can handle, because the user asked for it by name.
  bool properties_were_named = false;
  bool strict = false;
  // Folders: where counterexamples go, saved ones to replay first, and where obligations go.
  std::string out = "counterexamples";
  std::string saved_traces;
  std::string emit_smt2;
  // A line on what is happening now.
  std::function<void(std::string_view)> progress;
};

// Runs the chosen engines, then minimizes, confirms, explains and saves what they find.
[[nodiscard]] Report check(const judge::Subject& subject, const Criteria& criteria,
                           const CheckOptions& options);

// What a search for the one property of `criteria` amounts to, with any violation minimized,
// confirmed and explained, but not saved.
[[nodiscard]] Result result_of_search(const judge::Subject& subject, const Criteria& criteria,
                                      std::string_view engine, std::uint64_t seed,
                                      const SearchResult& found);

}  // namespace cubicheck
