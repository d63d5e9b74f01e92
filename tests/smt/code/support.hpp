#pragma once

#include <gmock/gmock.h>

#include "base/os/tool.hpp"
#include "smt/code/machine/program.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {

// For tests of the proofs of users' code.
class WithLlvm : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(build_path("cubicheck-ir")) || !has("clang-16")) {
      GTEST_SKIP() << "llvm-22-dev or clang-16 is absent";
    }
  }

  [[nodiscard]] bool has(const std::string& program) const {
    return scratch_.shell("command -v " + program).status == 0;
  }
  [[nodiscard]] static std::string example(const std::string& name) {
    return source_path("examples/controllers/" + name);
  }
  [[nodiscard]] static smt::code::Program program_in(std::vector<std::string> modules) {
    modules.insert(modules.begin(), build_path("cubicheck-ir"));
    return smt::code::parse_program(os::run_tool(modules).value().output);
  }

  Scratch scratch_;
};

}  // namespace cubicheck::test
