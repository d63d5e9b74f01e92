#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "network/simulator/scenario.hpp"

namespace cubicheck::formats {

// In lower case, and with the number of its phase if it is a key of one: `loss.1.rate`.
[[nodiscard]] std::string full_scenario_key(std::string_view key);

// Builds a scenario from keys and values, wherever they were written.
class ScenarioBuilder {
 public:
  // `place` begins the message if this setting proves wrong, now or in `finish`.
  void set(std::string_view key, std::string_view value, const std::string& place);
  void add_phase(const std::string& place);
  [[nodiscard]] bool has(std::string_view key) const {
    return places_.contains(full_scenario_key(key));
  }
  // Checks the keys against each other.
  [[nodiscard]] Scenario finish() const;

 private:
  void assign(const std::string& key, std::string_view value);
  void require(bool is_met, const std::string& key, std::string_view complaint) const;

  Scenario scenario_;
  std::map<std::string, std::string> places_;
};

}  // namespace cubicheck::formats
