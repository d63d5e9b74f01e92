#pragma once

#include "commands/diff/side_by_side.hpp"
#include "commands/outputs.hpp"
#include "judge/result.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

struct DiffOptions {
  Tolerance tolerance;
  SearchOptions search;
  bool may_use_hystart = true;
  std::string out = "counterexamples";
  // If not empty, only this trace's events are compared.
  std::string trace_path;
};

struct Diff {
  std::string subject;
  std::string other;
  Tolerance tolerance;
  // No seed if a trace was given.
  std::optional<std::uint64_t> seed;
  std::int64_t runs = 0;
  // Those that were compared.
  std::size_t events = 0;
  double seconds = 0;
  std::vector<std::string> warnings;

  // The rest is set only if the two part. The trace holds what the subject showed.
  std::optional<judge::Divergence> divergence;
  Trace trace;
  std::string path;
  // The words after `cubicheck` of the command that reproduces it.
  std::vector<std::string> command;
};

// Looks for events on which the two subjects' windows part, then minimizes, confirms and saves
// them.
[[nodiscard]] Diff diff(const judge::Subject& subject, const judge::Subject& other,
                        const DiffOptions& options);

struct DiffRequest {
  SubjectFlags subject;
  SubjectFlags other{.prefix = "--against-"};
  BudgetFlags budget;
  OutputFlags output;
  DiffOptions options;
  std::string tolerance = "0";
  bool no_hystart = false;
};

[[nodiscard]] report::Document run_diff(const DiffRequest& request, const Progress& progress);
[[nodiscard]] report::Document view(const Diff& diff);

}  // namespace cubicheck::commands
