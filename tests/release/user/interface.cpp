// The C++ interface as the first release's users call it. This file also builds and passes against
// that release, so it uses nothing that came later.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "check/check.hpp"
#include "fuzz/examiner.hpp"
#include "fuzz/generators.hpp"
#include "model/controller.hpp"
#include "model/model_controller.hpp"
#include "report/text.hpp"

namespace {

using namespace cubicheck;  // NOLINT(google-build-using-namespace): as users do
using testing::HasSubstr;

template <auto... Enumerators>
constexpr bool count_from_zero() {
  int next = 0;
  return ((static_cast<int>(Enumerators) == next++) && ...);
}
static_assert(count_from_zero<EventKind::send, EventKind::ack, EventKind::loss, EventKind::ecn,
                              EventKind::persistent_congestion>());
static_assert(count_from_zero<Status::proved, Status::violated, Status::nothing_found,
                              Status::inconclusive, Status::not_applicable>());
static_assert(count_from_zero<Verdict::holds, Verdict::violated, Verdict::inconclusive>());
static_assert(count_from_zero<Severity::error, Severity::warning>());
static_assert(count_from_zero<Algorithm::cubic, Algorithm::reno>());
static_assert(count_from_zero<Tone::plain, Tone::good, Tone::bad, Tone::caution, Tone::strong>());
static_assert(feature::ssthresh == 1 && feature::recovery_start == 2 &&
              feature::curve_origin == 4 && feature::ecn == 8 &&
              feature::persistent_congestion == 16);

Subject old_rule() { return model_subject({.idle_rule = "last-sent"}); }
Criteria boundary() { return {{*find_property("no-future-boundary")}, {}}; }

CheckOptions quick() {
  return {.libfuzzer = false,
          .z3 = false,
          .search = {.seconds = 600, .max_runs = 300},
          .out = testing::TempDir() + "cubicheck-released-interface"};
}

TEST(ReleasedStructs, PacketsAndEventsKeepTheirOrder) {
  const std::array<Packet, 2> packets{
      {{1, 2_us, 3_bytes}, {.number = 1, .sent_at = 2_us, .bytes = 3_bytes}}};
  for (const Packet& packet : packets) {
    EXPECT_EQ(std::tuple(packet.number, packet.sent_at, packet.bytes), std::tuple(1, 2_us, 3_bytes));
  }
  for (const Event& event :
       {Event{EventKind::loss, true, false, 1_us, packets, 2_us, 3_us, 4_bytes, 5_us},
        Event{.kind = EventKind::loss, .by_timer = true, .blocked = false, .now = 1_us,
              .packets = packets, .latest_rtt = 2_us, .min_rtt = 3_us, .bytes_in_flight = 4_bytes,
              .oldest_sent_at = 5_us}}) {
    EXPECT_EQ(std::tuple(event.by_timer, event.blocked, event.now, event.bytes(), event.latest_rtt,
                         event.min_rtt, event.bytes_in_flight, event.oldest_sent_at),
              std::tuple(true, false, 1_us, 6_bytes, 2_us, 3_us, 4_bytes, 5_us));
    EXPECT_FALSE(event.precedes_its_ack());
  }
}

TEST(ReleasedStructs, ObservationsKeepTheirOrder) {
  for (const Observation<>& seen :
       {Observation<>{1_bytes, {true, 2_bytes}, {true, 3_us}, {true, 4_us}, true, false, 5},
        Observation<>{.cwnd = 1_bytes, .ssthresh = {true, 2_bytes},
                      .recovery_start = MaybeTime<Concrete>::of(3_us), .origin = {true, 4_us},
                      .origin_from_hystart = true, .rolled_back = false, .congestion_events = 5}}) {
    EXPECT_EQ(std::tuple(seen.cwnd, seen.ssthresh.value, seen.recovery_start.value,
                         seen.origin.value, seen.origin_from_hystart, seen.rolled_back,
                         seen.congestion_events),
              std::tuple(1_bytes, 2_bytes, 3_us, 4_us, true, false, 5));
  }
}

TEST(ReleasedStructs, CriteriaKeepTheirOrder) {
  for (const Criteria& criteria :
       {Criteria{catalogue(), Parameters{1, 2, 3, 4, 0.5, 0.25, false, true}},
        Criteria{.properties = catalogue(),
                 .parameters = {.rounds = 1, .minimum_packets = 2, .maximum_packets = 3,
                                .rounding_packets = 4, .beta = 0.5, .c = 0.25,
                                .fast_convergence = false, .reno = true}}}) {
    const Parameters& set = criteria.parameters;
    EXPECT_EQ(std::tuple(set.rounds, set.minimum_packets, set.maximum_packets, set.rounding_packets,
                         set.beta, set.c, set.fast_convergence, set.reno),
              std::tuple(1, 2, 3, 4, 0.5, 0.25, false, true));
    EXPECT_EQ(criteria.only(criteria.properties.front()).properties.size(), 1U);
  }
}

TEST(ReleasedStructs, OptionsKeepTheirOrder) {
  const auto on_runs = [](std::int64_t /*runs*/, double /*seconds*/) {};
  const auto on_line = [](std::string_view /*line*/) {};
  for (const CheckOptions& options :
       {CheckOptions{true, false, true, SearchOptions{1, 2.5, 3, "c", on_runs}, 4.5, false, true,
                     "o", "s", "e", on_line},
        CheckOptions{.rapidcheck = true, .libfuzzer = false, .z3 = true,
                     .search = {.seed = 1, .seconds = 2.5, .max_runs = 3, .corpus = "c",
                                .progress = on_runs},
                     .proof_seconds = 4.5, .properties_were_named = false, .strict = true,
                     .out = "o", .saved_traces = "s", .emit_smt2 = "e", .progress = on_line}}) {
    const SearchOptions& search = options.search;
    EXPECT_EQ(std::tuple(search.seed, search.seconds, search.max_runs, search.corpus),
              std::tuple(1U, 2.5, 3, "c"));
    EXPECT_EQ(std::tuple(options.rapidcheck, options.libfuzzer, options.z3, options.proof_seconds,
                         options.properties_were_named, options.strict, options.out,
                         options.saved_traces, options.emit_smt2),
              std::tuple(true, false, true, 4.5, false, true, "o", "s", "e"));
  }
}

TEST(ReleasedStructs, SubjectsKeepTheirOrder) {
  const auto make = [] { return std::make_unique<ModelController<>>(Variant{}); };
  const auto folder = std::make_shared<std::string>("crashes");
  const ModelOptions model{Algorithm::reno, "none", true, false, true};
  for (const Subject& subject :
       {Subject{"mine", model, make, {"--controller-cmd", "mine"}, folder},
        Subject{.name = "mine", .model = model, .make = make,
                .arguments = {"--controller-cmd", "mine"}, .crash_folder = folder}}) {
    EXPECT_EQ(std::tuple(subject.name, subject.is_process(), *subject.crash_folder),
              std::tuple("mine", true, "crashes"));
    EXPECT_EQ(variant_of(subject.model.value()).algorithm, Algorithm::reno);
    EXPECT_EQ(subject.make()->start({1200_bytes, 4800_bytes, false}).cwnd, 4800_bytes);
  }
}

TEST(ReleasedCalls, CheckFindsTheOldRulesBugAndTheTextTellsOfIt) {
  const Report report = check(old_rule(), boundary(), quick());
  ASSERT_EQ(report.verdict(), Verdict::violated);
  const Result& result = strongest(report.by_property().at(0));
  EXPECT_EQ(result.engine, engine::rapidcheck);
  EXPECT_EQ(name_of(result.status), "violated");
  EXPECT_TRUE(report.is_gating(result.property));
  EXPECT_FALSE(result.counterexample.value().explanation.empty());

  EXPECT_THAT(to_text(report, {}), HasSubstr("no-future-boundary"));
  EXPECT_THAT(to_text(report, Style{.has_colour = true}), HasSubstr("\x1b["));
  EXPECT_THAT(to_text(std::vector{report, report}, {}), HasSubstr("last-sent"));
  EXPECT_THAT(violation_text(result, {}, false), HasSubstr("in the future"));
  EXPECT_GT(violation_text(result, {}, true).size(), violation_text(result, {}, false).size());
  EXPECT_THAT(detail_of(result), HasSubstr("events"));
}

TEST(ReleasedCalls, CheckPassesAndProvesTheFix) {
  CheckOptions options = quick();
  options.z3 = true;
  options.proof_seconds = 600;
  const Report report = check(model_subject({}), boundary(), options);
  EXPECT_EQ(report.verdict(), Verdict::holds) << to_text(report, {});
  EXPECT_EQ(report.results.at(0).budget.value().runs, 300);
  EXPECT_EQ(strongest(report.by_property().at(0)).status, Status::proved);
}

TEST(ReleasedCalls, AWaiverHasItsStandingAndItsExcuse) {
  Property property = boundary().properties.at(0);
  EXPECT_EQ(standing_of(property), "error");
  EXPECT_EQ(excuse_text(property), "");
  property.severity = Severity::warning;
  property.is_waived = true;
  property.excuse = "Tracked.";
  EXPECT_EQ(standing_of(property), "waived");
  EXPECT_THAT(excuse_text(property), HasSubstr("Tracked."));
}

TEST(ReleasedCalls, ASearchOfOnesOwnBecomesAResultThatReplays) {
  const Subject subject = old_rule();
  const std::unique_ptr<Controller> controller = subject.make();
  Examiner examiner{*controller, boundary()};
  SearchResult found;
  for (std::uint64_t seed = 0; seed < 1000 && !found.violation; ++seed) {
    const Schedule schedule = schedules()(rc::Random{seed}, 50).value();
    const Finding& finding = examiner.run(schedule).at(0);
    if (found.tally.add(finding, 0)) {
      found.violation = schedule;
    }
  }
  ASSERT_TRUE(found.tally.is_violated);
  const Trace like = trace_of(subject, controller->features(), found.violation.value().connection);
  const Trace raw = examiner.counterexample(0, like);
  EXPECT_LE(raw.history.size(), examiner.history().size());
  EXPECT_TRUE(examiner.replay(raw).at(0).violation.has_value());

  const Result result = result_of_search(subject, examiner.criteria(), "mine", 7, found);
  ASSERT_EQ(result.status, Status::violated);
  EXPECT_EQ(result.budget.value().seed, 7U);
  Trace trace = result.counterexample.value().trace;
  EXPECT_EQ(minimize_trace(raw, "raw.jsonl", subject, boundary()).status, Status::violated);
  EXPECT_TRUE(minimize_and_confirm(subject, boundary(), raw).has_value());
  EXPECT_TRUE(minimize_and_confirm(subject, boundary(), found.violation.value()).has_value());
  EXPECT_EQ(replay(trace, "t.jsonl", model_subject({}), boundary()).verdict(), Verdict::holds);

  trace.expectations = {{0, Expectation::Field::cwnd, 77}};
  trace.lines.assign(trace.history.size(), 2);
  const Replay again = replay(trace, "t.jsonl", subject, boundary());
  EXPECT_EQ(again.mode, Replay::Mode::as_recorded);
  EXPECT_EQ(again.report.verdict(), Verdict::violated);
  EXPECT_THAT(to_text(again, {}), HasSubstr("no-future-boundary"));
  EXPECT_THAT(mismatch_text(again, again.mismatches.at(0)), HasSubstr("77"));
}

TEST(ReleasedCalls, TextIsDressedForATerminalAShellAndXml) {
  EXPECT_EQ(Style{}.paint(Tone::bad, "plain"), "plain");
  EXPECT_THAT(printable("a\x1b"), testing::Not(HasSubstr("\x1b")));
  EXPECT_EQ(wrapped("a b", 2), "  a b\n");
  EXPECT_EQ(command_line({"replay", "a b"}), "cubicheck replay 'a b'");
  EXPECT_EQ(xml_escaped("<"), "&#60;");
}

}  // namespace
