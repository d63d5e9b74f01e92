#pragma once

#include <gmock/gmock.h>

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

  Scratch scratch_;
};

}  // namespace cubicheck::test
