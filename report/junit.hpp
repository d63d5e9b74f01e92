#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/replay/replay.hpp"
#include "judge/result.hpp"

// Results for a CI server. A case fails, or errs, exactly when it decides the exit status.
namespace cubicheck {

struct TestCase {
  enum class Outcome : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  std::string details;
  double seconds = 0;
};

struct TestSuite {
  std::string name;
  std::vector<TestCase> cases;
};

[[nodiscard]] TestSuite to_suite(const Report& report);
[[nodiscard]] TestSuite to_suite(const Replay& replay);

[[nodiscard]] std::string to_junit(const std::vector<TestSuite>& suites);

}  // namespace cubicheck
