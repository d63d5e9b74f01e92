#pragma once

#include "commands/diagnose/diagnose.hpp"
#include "commands/outputs.hpp"
#include "report/document.hpp"

namespace cubicheck::diagnose {

struct Request {
  std::vector<std::string> paths;
  commands::SubjectFlags subject;
  commands::CriteriaFlags criteria;
  commands::OutputFlags output;
  std::string trace;
  std::string out = "counterexamples";
};

[[nodiscard]] report::Document run(const Request& request);
[[nodiscard]] report::Document view(const Diagnoses& diagnoses);

}  // namespace cubicheck::diagnose
