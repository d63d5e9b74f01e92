#include <gtest/gtest.h>

#include <cubicheck/check/check.hpp>
#include <cubicheck/report/text.hpp>

#include "new_reno.hpp"

TEST(NewReno, KeepsEveryProperty) {
  using namespace cubicheck;
  const Subject subject{.name = "NewReno", .make = [] { return std::make_unique<NewReno>(); }};
  const CheckOptions options{.libfuzzer = false, .z3 = false, .search = {.max_runs = 2'000}};
  const Report report = check(subject, {catalogue(), {.beta = 0.5, .reno = true}}, options);
  EXPECT_EQ(report.verdict(), Verdict::holds) << to_text(report, {});
}
