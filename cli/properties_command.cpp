// `properties`: the catalogue.

#include <memory>

#include "cli/command.hpp"
#include "cli/criteria_options.hpp"
#include "cli/terminal.hpp"
#include "report/properties.hpp"

namespace cubicheck {
namespace {

struct PropertiesArguments {
  CriteriaOptions criteria;
  bool json = false;
};

void define_properties(const Command& program) {
  const auto given = std::make_shared<PropertiesArguments>();
  const Command command =
      program.subcommand("properties", "List the properties and their parameters");
  command.arguments("NAME", given->criteria.properties, "Only these (default: all)", false);
  command.option("--profile", "FILE", given->criteria.profile,
                 "Show them as this profile has them");
  command.flag("--json", given->json, "Print one JSON object instead of text");
  command.examples({"cubicheck properties", "cubicheck properties --profile my-cubic.toml"});
  command.action([given] {
    const Criteria criteria = given->criteria.criteria({});
    print(given->json ? properties_json(criteria) : properties_text(criteria, stdout_style()));
    return exit_status::success;
  });
}

const Registration properties_command{95, define_properties};

}  // namespace
}  // namespace cubicheck
