#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "formats/profile_file.hpp"
#include "tests/support/program.hpp"

namespace cubicheck::test {
namespace {

using testing::HasSubstr;

std::string rollback_trace() {
  return source_path("corpus/quiche/rollback-after-idle-inflates.jsonl").string();
}

TEST(Profile, ReadsAsUsersSaveIt) {
  const Profile profile = formats::parse_profile(
      "\xEF\xBB\xBFVersion = 1\r\n\r\n[Parameters]\r\nBETA = 0.8\r\nfast_convergence = false\r\n"
      "[waivers]\r\nWindow-Floor = 'on purpose'\r\n",
      "p.toml");
  EXPECT_EQ(from_named(profile.parameters).beta, 0.8);
  EXPECT_FALSE(from_named(profile.parameters).fast_convergence);
  EXPECT_EQ(profile.waivers.at("window-floor"), "on purpose");
}

TEST(Profile, NewRenoHalvesUnlessToldOtherwise) {
  EXPECT_EQ(formats::parse_profile("parameters.reno = true", "p").parameters.at("beta"), 0.5);
  EXPECT_EQ(
      formats::parse_profile("parameters = {reno = true, beta = 0.6}", "p").parameters.at("beta"),
      0.6);
}

TEST(Profile, MistakesAreNamedWithTheirLine) {
  const std::map<std::string, std::string> mistakes{
      {"version = 2", "p.toml:1: this cubicheck reads only version = 1"},
      {"beta = 0.5", "p.toml:1: \"beta\" is not one of the tables"},
      {"[parameters]\nbta = 0.5", "p.toml:2: unknown parameter \"bta\""},
      {"[parameters]\nbeta = 7", "p.toml:2: \"beta\" must be from 0.1 to 0.95"},
      {"[parameters]\nbeta = nan", "must be from"},
      {"[parameters]\nbeta = '0.5'", "must be a number"},
      {"[parameters]\nrounds = 2.5", "a whole number"},
      {"[parameters]\nreno = 1", "true or false"},
      {"[parameters]\nbeta = 0.5\nBeta = 0.6", "given twice"},
      {"[waivers]\nwindow-flor = 'x'", "p.toml:2: unknown property"},
      {"[waivers]\nwindow-floor = ' '", "give the reason"},
      {"[waivers]\nwindow-floor = true", "give the reason"},
      {"[waivers\n", "p.toml:1: "},
      {std::string(formats::max_profile_bytes + 1, '#'), "KiB at most"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { return formats::parse_profile(mistake.first, "p.toml"); },
                testing::ThrowsMessage<InputError>(HasSubstr(mistake.second)));
  }
}

TEST(Profile, TheModelsDeparturesShowAsWarningsWithTheirReasons) {
  const Scratch scratch;
  const Output output = scratch.cubicheck({"replay", rollback_trace(), "--json"});
  EXPECT_EQ(output.status, 0);
  const nlohmann::json undo = output.result("undo-needs-evidence");
  EXPECT_EQ(undo["status"], "violated");
  EXPECT_EQ(undo["severity"], "warning");
  EXPECT_THAT(undo["excuse"].get<std::string>(), HasSubstr("quiche"));
}

TEST(Profile, SearchFindsNothingInTheCuredModelButItsStatedDepartures) {
  for (const char* subject : {"--idle-rule last-event --shift-all-origins", "--controller reno"}) {
    const Output output =
        Scratch{}.shell(fmt::format("cubicheck fuzz --runs 3000 --json {}", subject));
    ASSERT_EQ(output.status, 0) << output.err;
    const nlohmann::json report = output.json();
    for (const nlohmann::json& result : report["results"]) {
      EXPECT_TRUE(result["status"] != "violated" || result.contains("excuse")) << result;
    }
    EXPECT_EQ(output.result("persistent-collapse")["status"], "violated");
  }
}

TEST(Profile, AWaivedFindingShowsButPassesEvenUnderStrict) {
  const Scratch scratch;
  scratch.write("p.toml", "[waivers]\nundo-needs-evidence = 'We like it.'\n");
  std::vector<std::string> words{"replay", rollback_trace(), "--strict", "--property",
                                 "undo-needs-evidence"};
  EXPECT_EQ(scratch.cubicheck(words).status, 1);
  words.insert(words.end(), {"--profile", "p.toml"});
  const Output output = scratch.cubicheck(words);
  EXPECT_EQ(output.status, 0);
  EXPECT_THAT(output.out, HasSubstr("Waived: We like it."));
}

TEST(Profile, ACounterexampleCarriesItsParameters) {
  const Scratch scratch;
  scratch.write("p.toml", "[parameters]\nbeta = 0.5\n");
  const Output found = scratch.cubicheck({"fuzz", "--runs", "100", "--json", "--profile", "p.toml",
                                          "--property", "loss-cuts-by-beta"});
  const std::string path = found.result("loss-cuts-by-beta")["counterexample"];
  EXPECT_EQ(scratch.cubicheck({"replay", path, "--json"}).result("loss-cuts-by-beta")["status"],
            "violated");
}

TEST(Profile, TheCurveDoesNotApplyToReno) {
  const Output output = Scratch{}.cubicheck(
      {"fuzz", "--runs", "1", "--json", "--controller", "reno", "--property", "curve-floor"});
  EXPECT_EQ(output.result("curve-floor")["status"], "not-applicable");
}

TEST(PropertiesCommand, ListsWhatTheManualDescribes) {
  const Output output = Scratch{}.cubicheck({"properties", "--json"});
  const std::string manual = read_text(source_path("docs/properties.md"));
  const nlohmann::json listed = output.json();
  ASSERT_EQ(listed["properties"].size(), catalogue().size());
  for (const nlohmann::json& property : listed["properties"]) {
    EXPECT_THAT(manual, HasSubstr(fmt::format("| `{}` | {} | {} |", property.value("name", ""),
                                              property.value("severity", ""),
                                              property.value("source", ""))));
  }
  for (const NamedParameter& parameter : named_parameters()) {
    EXPECT_THAT(manual, HasSubstr(fmt::format("| `{}` |", parameter.name)));
  }
}

TEST(PropertiesCommand, ReadsEveryProfileInTheCorpus) {
  for (const auto& file : std::filesystem::directory_iterator{source_path("corpus/profiles")}) {
    const Output output = Scratch{}.cubicheck({"properties", "--profile", file.path().string()});
    EXPECT_EQ(output.status, 0) << output.err;
  }
}

}  // namespace
}  // namespace cubicheck::test
