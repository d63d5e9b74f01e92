#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "fuzz/property_search.hpp"
#include "judge/examiner.hpp"
#include "judge/profile.hpp"
#include "properties/envelopes/idle_properties.hpp"
#include "tests/support/program.hpp"
#include "zoo/rfc_controller.hpp"

namespace cubicheck::test {
namespace {

// What each property came to in `runs` schedules, by name.
std::map<std::string_view, judge::Tally> zoo_tallies(std::string_view specimen,
                                                     const Criteria& criteria, std::int64_t runs) {
  const auto make = [&] {
    return std::make_unique<zoo::RfcController>(*zoo::find_specimen(specimen));
  };
  const std::vector<fuzz::Found> found =
      fuzz::search_properties({.make = make}, criteria, {.seconds = HUGE_VAL, .max_runs = runs});
  std::map<std::string_view, judge::Tally> tallies;
  for (std::size_t i = 0; i < found.size(); ++i) {
    tallies[criteria.properties[i].name] = found[i].tally;
  }
  return tallies;
}

struct ZooCatch {
  std::string_view specimen;
  std::string_view property;
};

constexpr std::array zoo_catches{
    ZooCatch{"idle-feeds-curve", "no-idle-inflation"},
    ZooCatch{"epoch-in-future", "curve-ceiling"},
    ZooCatch{"drain-mistaken-for-idle", "escapes-minimum"},
    ZooCatch{"any-ack-ends-recovery", "one-cut-per-flight"},
    ZooCatch{"boundary-set-on-next-send", "one-cut-per-flight"},
    ZooCatch{"born-in-recovery", "loss-cuts-window"},
    ZooCatch{"no-persistent-collapse", "persistent-collapse"},
    ZooCatch{"collapse-keeps-recovery", "collapse-restarts-slow-start"},
    ZooCatch{"floor-of-four", "window-floor"},
    ZooCatch{"oversized-initial-window", "initial-window"},
    ZooCatch{"fast-convergence-double-cut", "loss-cuts-by-beta"},
    ZooCatch{"undo-without-evidence", "undo-needs-evidence"},
    ZooCatch{"k-ignores-actual-window", "curve-floor"},
    ZooCatch{"one-byte-per-round", "keeps-growing"},
    ZooCatch{"counts-acks-not-bytes", "reno-friendly"},
    ZooCatch{"grows-while-underused", "no-growth-when-underused"},
    ZooCatch{"slow-start-overshoots-threshold", "slow-start-stops-at-threshold"},
    ZooCatch{"cube-overflows", "curve-floor"},
    ZooCatch{"ignores-lone-losses", "loss-cuts-window"},
    ZooCatch{"ignores-ecn", "ecn-cuts-window"},
    ZooCatch{"grows-in-recovery", "no-growth-in-recovery"},
    ZooCatch{"cut-taken-from-w-max", "loss-cuts-by-beta"},
    ZooCatch{"pause-restores-initial-window", "growth-only-on-ack"},
    ZooCatch{"window-wraps", "ack-never-shrinks"},
    ZooCatch{"slow-start-counts-twice", "bounded-growth"},
    ZooCatch{"slow-start-at-half-rate", "slow-start-rate"},
    ZooCatch{"target-not-clipped", "avoidance-rate-cap"},
    ZooCatch{"no-reno-friendly-region", "reno-friendly"},
    ZooCatch{"underuse-feeds-curve", "underuse-stops-curve"},
    ZooCatch{"stops-at-w-max", "keeps-growing"},
    ZooCatch{"clock-wraps", "curve-floor"},
    ZooCatch{"other-no-fast-convergence", "fast-convergence"},
};

TEST(Zoo, EveryBugBreaksTheExpectedProperty) {
  for (const auto& [specimen, property] : zoo_catches) {
    EXPECT_TRUE(zoo_tallies(specimen, {{*find_property(property)}}, 3'000)[property].violated)
        << specimen;
  }
}

TEST(Zoo, NoBugAndNoPropertyIsLeftOutOfThat) {
  std::set<std::string_view> named{"cube-root-divides-by-zero"};
  for (const auto& [specimen, property] : zoo_catches) {
    named.insert({specimen, property});
  }
  // These have tests of their own, on the model.
  named.insert("recovery-needs-congestion");
  for (const Property& property : idle_properties()) {
    named.insert(property.name);
  }
  for (const Property& property : catalogue()) {
    EXPECT_TRUE(named.contains(property.name)) << property.name;
  }
  for (const zoo::Specimen& specimen : zoo::specimens()) {
    EXPECT_TRUE(specimen.bug == zoo::Bug::none || named.contains(specimen.name)) << specimen.name;
  }
}

TEST(Zoo, SoundControllersBreakNothingAndOtherChoicesBreakNoError) {
  for (const zoo::Specimen& specimen : zoo::specimens()) {
    if (specimen.bug != zoo::Bug::none) {
      continue;
    }
    for (const auto& [name, tally] : zoo_tallies(specimen.name, {catalogue()}, 1'000)) {
      const bool is_error = find_property(name)->severity == Severity::error;
      EXPECT_FALSE(tally.violated && (is_error || specimen.name.starts_with("sound")))
          << specimen.name << ": " << name;
    }
  }
}

TEST(Zoo, OneRunInTwentyDecidesEveryError) {
  const Features features = feature::ecn | feature::persistent_congestion;
  const std::map<std::string_view, Parameters> designs{{"sound", {}},
                                                       {"sound-prr", {}},
                                                       {"other-minimum-4", {.floor_packets = 4}},
                                                       {"other-reno", {.beta = 0.5, .reno = true}}};
  for (const auto& [specimen, parameters] : designs) {
    for (const auto& [name, tally] : zoo_tallies(specimen, {catalogue(), parameters}, 400)) {
      const Property& property = *find_property(name);
      if (property.severity == Severity::error &&
          missing_for(property, features, parameters).empty()) {
        EXPECT_GE(tally.premise_met, 20) << specimen << ": " << name;
      }
    }
  }
}

TEST(Zoo, DeclaredChoicesBreakNothing) {
  const std::map<std::string_view, Parameters> declared{
      {"other-beta-0.5", {.beta = 0.5}},
      {"other-beta-0.85", {.beta = 0.85}},
      {"other-minimum-4", {.minimum_packets = 4}},
      {"other-minimum-4-prr", {.minimum_packets = 4}},
      {"other-no-fast-convergence", {.fast_convergence = false}},
      {"other-reno", {.beta = 0.5, .reno = true}}};
  for (const auto& [specimen, parameters] : declared) {
    for (const auto& [name, tally] : zoo_tallies(specimen, {catalogue(), parameters}, 500)) {
      EXPECT_FALSE(tally.violated) << specimen << ": " << name;
    }
  }
}

TEST(Zoo, AControllerThatIgnoresJumboPacketsIsNotJudgedInThem) {
  const Scratch scratch;
  scratch.write("fixed.sh", R"(while read -r line; do echo '{"cwnd":13500}'; done)");
  for (const auto& [mss, status] : {std::pair{9'000, "not-applicable"}, {1'500, "nothing-found"}}) {
    scratch.write("t.jsonl", fmt::format(R"({{"format":"cubicheck-trace","version":1,)"
                                         R"("controller":"external","mss":{},"initial_window":10}}
{{"t":0,"ev":"send","pn":0,"bytes":1000}})",
                                         mss));
    EXPECT_EQ(scratch.shell("cubicheck replay t.jsonl --json --controller-cmd 'sh fixed.sh'")
                  .result("minimum-window")["status"],
              status);
  }
}

Output fuzz_specimen(const Scratch& scratch, const std::string& specimen,
                     const std::string& more = "") {
  return scratch.shell(
      fmt::format("cubicheck fuzz --engine rapidcheck --runs 150 --json --controller-cmd "
                  "'zoo-controller {}' {}",
                  specimen, more));
}

TEST(Zoo, TheSoundControllerHoldsAsAProcessEvenUnderStrict) {
  const Output output = fuzz_specimen(Scratch{}, "sound", "--strict");
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

TEST(Zoo, ACrashComesWithItsTrace) {
  const Output output = fuzz_specimen(Scratch{}, "cube-root-divides-by-zero");
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, testing::HasSubstr(".jsonl"));
}

TEST(Zoo, ACounterexampleWithAnOutageReplays) {
  const Scratch scratch;
  const Output found =
      fuzz_specimen(scratch, "no-persistent-collapse", "--property persistent-collapse");
  ASSERT_EQ(found.status, 1) << found.err;
  EXPECT_EQ(scratch.shell(found.result("persistent-collapse")["reproduce"]).status, 1);
}

}  // namespace
}  // namespace cubicheck::test
