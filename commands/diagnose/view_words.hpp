#pragma once

#include <string>
#include <vector>

#include "commands/diagnose/conclusion.hpp"
#include "commands/diagnose/diagnose.hpp"

// The wording that the forms of a diagnosis share. Nothing here is escaped yet.
namespace cubicheck::diagnose::words {

// The file and, if it has several, which connection.
[[nodiscard]] std::string title(const Diagnoses& all, const Diagnosis& one);
[[nodiscard]] std::string figures(const Diagnosis& one);
// The condition, or the property that is violated in spite of it.
[[nodiscard]] std::string_view outcome(const Diagnosis& one);
[[nodiscard]] std::string window_range(const Diagnosis& one);
// One for each finding but the stall, which is the summary.
[[nodiscard]] std::vector<std::string> finding_lines(const Diagnosis& one);
[[nodiscard]] std::string cause(const Diagnosis& one);
[[nodiscard]] std::string fate(const Candidate& candidate);
// The words after `cubicheck`.
[[nodiscard]] std::vector<std::string> reproduce(const DiagnoseOptions& options,
                                                 const std::string& file);
[[nodiscard]] std::string totals(const Diagnoses& all);

}  // namespace cubicheck::diagnose::words
