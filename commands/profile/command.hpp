#pragma once

#include "commands/outputs.hpp"
#include "report/document.hpp"

namespace cubicheck::commands {

struct ProfileRequest {
  SubjectFlags subject;
  // Empty for none.
  std::string destination;
  OutputFlags output;
};

// The subject's design. `data["profile"]` is its text as a profile.
[[nodiscard]] report::Document run_profile(const ProfileRequest& request);

}  // namespace cubicheck::commands
