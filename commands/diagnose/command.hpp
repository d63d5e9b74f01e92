#pragma once

#include "commands/diagnose/diagnose.hpp"
#include "commands/outputs.hpp"
#include "report/document.hpp"

namespace cubicheck::diagnose {

struct Request {
  std::vector<std::string> paths;
  std::optional<std::int64_t> rounds;
  bool strict = false;
  commands::OutputFlags output;
  std::string trace;
};

[[nodiscard]] report::Document run(const Request& request);
[[nodiscard]] report::Document view(const Diagnoses& diagnoses);

}  // namespace cubicheck::diagnose
