#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/program.hpp"

namespace cubicheck::test {

// Each test has a folder outside the checkout, in which SOURCE and BUILD name the checkout's.
class InstallationTest : public testing::Test {
 protected:
  Output run(const std::string& command) const {
    return scratch_.shell(fmt::format("SOURCE='{}' BUILD='{}'; {}", source_path(".").string(),
                                      build_path(".").string(), command));
  }

  // Its standard output.
  std::string succeed(const std::string& command) const {
    const Output output = run(command);
    EXPECT_EQ(output.status, 0) << command << '\n' << output.out << output.err;
    return output.out;
  }

  // Into `prefix`, by way of another folder, because nothing may depend on where it was put.
  void install() const { succeed("cmake --install \"$BUILD\" --prefix first && mv first prefix"); }

  Scratch scratch_;
};

}  // namespace cubicheck::test
