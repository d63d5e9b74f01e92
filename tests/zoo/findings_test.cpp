#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/corpus.hpp"
#include "formats/trace_file.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

// `adapter` is under the build folder. A program also gets `script`, from the checkout.
void expect_findings_recur(const std::string& stack, const std::string& adapter,
                           const std::string& script = "") {
  const std::string file = build_path(adapter).string();
  if (!std::filesystem::exists(file)) {
    GTEST_SKIP() << file << " is absent; see adapters/stacks/README.md";
  }
  const bool is_library = file.ends_with(".so");
  const std::string command = fmt::format(
      "'{}' {}", file, script.empty() ? "" : "-B '" + source_path(script).string() + "'");
  const std::vector<std::string> paths =
      formats::traces_under(source_path("corpus/findings/" + stack));
  EXPECT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const Output output =
        Scratch{}.cubicheck({"replay", path, is_library ? "--controller-lib" : "--controller-cmd",
                             is_library ? file : command, "--json"});
    EXPECT_EQ(output.result(formats::read_trace_file(path).property)["status"], "violated") << path;
  }
}

TEST(StackFindings, RecurInLinux) { expect_findings_recur("linux", "linux-cubic.so"); }
TEST(StackFindings, RecurInQuinn) { expect_findings_recur("quinn", "quinn-cubic.so"); }
TEST(StackFindings, RecurInNgtcp2) { expect_findings_recur("ngtcp2", "ngtcp2-cubic.so"); }
TEST(StackFindings, RecurInQuinnsBbr) { expect_findings_recur("quinn-bbr", "quinn-bbr.so"); }
TEST(StackFindings, RecurInNgtcp2sBbr) { expect_findings_recur("ngtcp2-bbr", "ngtcp2-bbr.so"); }
TEST(StackFindings, RecurInNgtcp2sBbr2) { expect_findings_recur("ngtcp2-bbr2", "ngtcp2-bbr2.so"); }
TEST(StackFindings, RecurInBbrsDraft) {
  expect_findings_recur("bbr-draft", "examples/bbr-draft.so");
}
TEST(StackFindings, RecurInNs3) { expect_findings_recur("ns-3", "ns3-cubic"); }
TEST(StackFindings, RecurInAioquic) {
  expect_findings_recur("aioquic", "aioquic/bin/python", "adapters/stacks/aioquic_cubic.py");
}

TEST(StackFindings, AreAllInTheManual) {
  const std::string manual = read_text(source_path("docs/findings.md"));
  for (const std::string& path : formats::traces_under(source_path("corpus/findings"))) {
    EXPECT_THAT(manual, testing::HasSubstr(path.substr(path.rfind("corpus/findings"))));
  }
}

}  // namespace
}  // namespace cubicheck::test
