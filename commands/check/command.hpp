#pragma once

#include "commands/check/options.hpp"
#include "commands/outputs.hpp"
#include "report/document.hpp"

// `check`, `fuzz`, `prove` and `compare`: the same run with different engines and subjects.
namespace cubicheck::commands {

struct CheckRequest {
  SubjectFlags subject;
  // An older build, whose faults do not count.
  SubjectFlags against{.prefix = "--against-"};
  // A profile to add today's errors to.
  std::string accept;
  CriteriaFlags criteria;
  BudgetFlags budget;
  std::optional<std::int64_t> jobs;
  OutputFlags output;
  // The engines and the folders.
  CheckOptions options;
  // The only search engine, if one is named.
  std::string engine;
  // For `compare`.
  std::vector<std::string> rules;
};

[[nodiscard]] report::Document run_check(const CheckRequest& request, const Progress& progress);
[[nodiscard]] report::Document run_compare(const CheckRequest& request, const Progress& progress);

// The engines that `--engine` leaves. Throws InputError if it names one that this build lacks.
[[nodiscard]] std::vector<std::string_view> search_engines(const std::string& named);

}  // namespace cubicheck::commands
