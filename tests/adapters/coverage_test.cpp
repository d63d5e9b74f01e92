#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fuzz/libfuzzer/driver.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

TEST(Coverage, AnEventThatTheAdapterDoesNotAskForShowsAsAFunctionNeverEntered) {
  if (!why_libfuzzer_is_missing().empty()) {
    GTEST_SKIP() << why_libfuzzer_is_missing();
  }
  const Scratch scratch;
  scratch.write("c.c", R"(
#include <stdlib.h>
#include "cubicheck_controller.h"
static void* create(const cubicheck_connection* c) {
  int64_t* cwnd = malloc(sizeof *cwnd);
  *cwnd = c->initial_window;
  return cwnd;
}
static void on_mark(int64_t* cwnd) { ++*cwnd; }
static void on_event(void* self, const cubicheck_event* e) { if (e->kind == CUBICHECK_ECN) on_mark(self); }
static void observe(const void* self, cubicheck_state* s) { s->cwnd = *(const int64_t*)self; }
const cubicheck_controller* cubicheck_get_controller(void) {
  static const cubicheck_controller table = {1, TAKES, create, on_event, observe, free};
  return &table;
})");
  const auto fuzz = [&](const char* takes, const char* flags) {
    return scratch.shell(
        fmt::format("cubicheck fuzz --runs 200 --property minimum-window {} "
                    "--controller-src c.c --compile-flag=-DTAKES={}",
                    flags, takes));
  };

  const nlohmann::json without = fuzz("0", "--json").json().at("coverage");
  EXPECT_EQ(without["never_entered"], nlohmann::json::array({"on_mark"}));
  EXPECT_LT(without["edges_reached"], without["edges"]);
  EXPECT_THAT(fuzz("0", "--verbose --html page.html").out, testing::HasSubstr("- on_mark"));
  EXPECT_THAT(read_text(scratch.path("page.html")), testing::HasSubstr("on_mark"));

  const nlohmann::json with = fuzz("CUBICHECK_TAKES_ECN", "--json").json().at("coverage");
  EXPECT_EQ(with["functions_reached"], with["functions"]);
  EXPECT_EQ(with["edges_reached"], with["edges"]);
}

}  // namespace
}  // namespace cubicheck::test
