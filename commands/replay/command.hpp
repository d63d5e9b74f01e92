#pragma once

#include "commands/outputs.hpp"
#include "commands/replay/result.hpp"
#include "report/document.hpp"

// `replay` and `minimize`: the commands that start from a trace file.
namespace cubicheck::commands {

struct TraceRequest {
  std::string path;
  SubjectFlags subject;
  CriteriaFlags criteria;
  OutputFlags output;
  // Of `replay`.
  std::string qlog;
  // Of `minimize`.
  std::string destination;
};

[[nodiscard]] report::Document run_replay(const TraceRequest& request);
[[nodiscard]] report::Document run_minimize(const TraceRequest& request);

[[nodiscard]] report::Document view(const Replay& replay);

}  // namespace cubicheck::commands
