#pragma once

#include <span>
#include <vector>

#include "fuzz/repertoire.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::fuzz {

// Chooses what a search tries next, for either engine. Each situation gets its share of the work,
// and so does each lead: an input that came near to breaking a property, that met a premise which
// few runs meet, or that broke a property, since one fault makes the state for another. A lead is
// followed by mutating it.
class Guide {
 public:
  Guide(const Repertoire& repertoire, std::uint64_t seed);

  [[nodiscard]] Input next();
  [[nodiscard]] Input near(std::span<const std::uint8_t> input);
  // What came of running the latest input, or any other.
  void learn(std::span<const std::uint8_t> input, std::size_t events,
             std::span<const RunResult> results);

 private:
  // The events that something has had, over its weight. Whatever has had least goes next.
  struct Account {
    double weight = 1;
    double spent = 0;
  };

  struct Source : Account {
    Situation situation;
    Input latest;
  };

  // Of one property.
  struct Lead : Account {
    // Empty if there is none.
    Input input;
    std::int64_t score = 0;
    // Since it last came nearer.
    int tries = 0;
    std::int64_t premises_met = 0;
    bool is_violated = false;
  };

  [[nodiscard]] Input follow(Lead& lead);
  void learn(Lead& lead, std::span<const std::uint8_t> input, const RunResult& result);
  [[nodiscard]] Source& poorest_source();

  Random random_;
  std::vector<Source> sources_;
  double mean_weight_ = 0;
  std::vector<Lead> leads_;
  std::int64_t runs_ = 0;
  // Who pays for the latest input.
  Account* payer_ = nullptr;
};

}  // namespace cubicheck::fuzz
