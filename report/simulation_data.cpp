// A simulation for scripts: JSON, CSV and JUnit.

#include <fmt/core.h>

#include <cmath>

#include "report/json_document.hpp"
#include "report/simulation.hpp"
#include "report/simulation_parts.hpp"

namespace cubicheck {
namespace {

Json figures_json(std::span<const Series> all) {
  const auto rounded = [](const std::optional<double>& value) {
    return value ? Json(std::round(*value * 1e6) / 1e6) : Json();
  };
  const RunFigures figures = figures_of(all);
  return {{"runs", figures.runs},
          {"completed", figures.completed},
          {"timed_out", figures.timed_out},
          {"stalled", figures.stalled},
          {"min_seconds", rounded(figures.fastest)},
          {"median_seconds", rounded(figures.median)},
          {"max_seconds", rounded(figures.slowest)},
          {"mean_window_packets", rounded(figures.mean_window)}};
}

Json tally_json(const RunTally& tally) {
  Json json{{"property", tally.property.name},
            {"severity", name_of(tally.property.severity)},
            {"status", name_of(tally.status())},
            {"runs", tally.runs_judged},
            {"premise_met", tally.premise_met}};
  if (tally.first) {
    json["runs_violated"] = tally.runs_violated;
    json["first_bad_run"] = tally.first->run;
    json["first_bad_event"] = tally.first->event + 1;
    json["explanation"] = tally.first->cause;
  } else if (!tally.reason.empty()) {
    json["reason"] = tally.reason;
  }
  if (!tally.path.empty()) {
    json["counterexample"] = tally.path;
  }
  return json;
}

Json series_json(const Simulation& simulation, const Series& series) {
  Json json{{"subject", series.subject.name}, {"settings", Json::object()}};
  for (std::size_t i = 0; i < simulation.swept_keys.size(); ++i) {
    json["settings"][simulation.swept_keys[i]] = series.point.values[i];
  }
  json.update(figures_json({&series, 1}));
  json["shown_run"] = series.shown;
  if (series.shown_run().is_stalled) {
    const Pinned& pinned = series.shown_run().pinned;
    json["stall"] = {{"cwnd", pinned.cwnd.value},
                     {"duration_us", (pinned.until - pinned.from).value},
                     {"rounds", pinned.rounds},
                     {"flips", pinned.flips}};
  }
  json["results"] = Json::array();
  for (const RunTally& tally : series.tallies) {
    json["results"].push_back(tally_json(tally));
  }
  return json;
}

// RFC 4180, and nothing that a spreadsheet would take for a formula.
std::string csv_field(std::string_view given) {
  std::string text = printable(given);
  if (text.find_first_of("=+-@") == 0) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",\"") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char c : text) {
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

}  // namespace

std::string to_json(const Simulation& simulation) {
  Json json{{"scenario", simulation.name},
            {"seed", simulation.seed},
            {"verdict", name_of(simulation.verdict())}};
  json.update(figures_json(simulation.series));
  for (const Series& series : simulation.series) {
    json["rows"].push_back(series_json(simulation, series));
  }
  return json_document(json);
}

std::string to_csv(const Simulation& simulation) {
  std::string heading;
  std::string rows;
  for (const Series& series : simulation.series) {
    heading.clear();
    for (std::size_t i = 0; i < simulation.swept_keys.size(); ++i) {
      heading += csv_field(simulation.swept_keys[i]) + ',';
      rows += csv_field(series.point.values[i]) + ',';
    }
    heading += "subject";
    rows += csv_field(series.subject.name);
    const Json figures = figures_json({&series, 1});
    for (const auto& figure : figures.items()) {
      heading += ',' + figure.key();
      rows += figure.value().is_null() ? "," : ',' + figure.value().dump();
    }
    rows += '\n';
  }
  return heading + '\n' + rows;
}

TestSuite to_suite(const Simulation& simulation) {
  using enum TestCase::Outcome;
  TestSuite suite{simulation.name};
  for (const Series& series : simulation.series) {
    const std::string label = label_of(simulation, series);
    const RunFigures figures = figures_of({&series, 1});
    const std::string timeouts = fmt::format("{} of {} timed out", figures.timed_out, figures.runs);
    suite.cases.push_back({label + ": every run finishes", figures.timed_out > 0 ? failure : passed,
                           timeouts, timeouts});
    for (const RunTally& tally : series.tallies) {
      const TestCase::Outcome otherwise =
          tally.status() == Status::not_applicable ? skipped : passed;
      suite.cases.push_back({fmt::format("{}: {}", label, tally.property.name),
                             simulation.fails_on(tally) ? failure : otherwise, detail_of(tally),
                             detail_of(tally)});
    }
  }
  return suite;
}

}  // namespace cubicheck
