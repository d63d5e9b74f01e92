#include "report/junit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/text.hpp"

namespace cubicheck {
namespace {

using enum TestCase::Outcome;

TestCase to_case(const Report& report, const Result& result, const Result& best) {
  TestCase test{fmt::format("{} [{}]", result.property.name, result.engine), passed,
                fmt::format("{}: {}", name_of(result.status), detail_of(result)),
                fmt::format("{}", fmt::join(result.assumptions, "\n")), result.seconds};
  if (result.counterexample) {
    test.outcome = report.is_gating(result.property) ? failure : passed;
    test.message = result.counterexample->explanation[0];
    test.details = violation_text(result, {}, result.engine != engine::replay);
  } else if (result.status == Status::inconclusive) {
    const bool decides = result.engine == engine::z3 ? best.status != Status::violated
                                                     : best.status == Status::inconclusive &&
                                                           report.is_gating(result.property);
    test.outcome = decides ? error : skipped;
  } else if (result.status == Status::not_applicable) {
    test.outcome = skipped;
  }
  return test;
}

std::string case_xml(const TestSuite& suite, const TestCase& test) {
  constexpr std::array tags{"system-out", "failure", "error", "skipped"};
  const char* tag = tags.at(static_cast<std::size_t>(test.outcome));
  const std::string body =
      test.outcome == passed
          ? fmt::format("<{0}>{1}</{0}>", tag, xml_escaped(test.message + '\n' + test.details))
          : fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, xml_escaped(test.message),
                        xml_escaped(test.details));
  return fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">{}</testcase>{})",
                     xml_escaped(suite.name), xml_escaped(test.name), test.seconds, body, '\n');
}

}  // namespace

TestSuite to_suite(const Report& report) {
  TestSuite suite{report.subject};
  for (const std::vector<const Result*>& group : report.by_property()) {
    for (const Result* result : group) {
      suite.cases.push_back(to_case(report, *result, strongest(group)));
    }
  }
  return suite;
}

TestSuite to_suite(const Replay& replay) {
  TestSuite suite = to_suite(replay.report);
  if (!replay.mismatches.empty()) {
    suite.cases.push_back({"expect values", failure, mismatch_text(replay, replay.mismatches[0]),
                           "Reproduce: " + command_line({"replay", replay.path})});
  } else if (replay.values_checked > 0) {
    suite.cases.push_back(
        {"expect values", passed, fmt::format("all {} match", replay.values_checked)});
  }
  return suite;
}

std::string to_junit(const std::vector<TestSuite>& suites) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cubicheck\">\n";
  for (const TestSuite& suite : suites) {
    const auto count = [&](TestCase::Outcome outcome) {
      return std::count_if(suite.cases.begin(), suite.cases.end(),
                           [&](const TestCase& test) { return test.outcome == outcome; });
    };
    xml += fmt::format(
        R"(  <testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}">{})",
        xml_escaped(suite.name), suite.cases.size(), count(failure), count(error), count(skipped),
        '\n');
    for (const TestCase& test : suite.cases) {
      xml += case_xml(suite, test);
    }
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace cubicheck
