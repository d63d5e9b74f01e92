#pragma once

#include "smt/code/inference.hpp"
#include "smt/code/twin.hpp"

namespace cubicheck::smt::code {

// A user's code under one scope: what of its memory changes there, and what sampled runs show of
// that. Fewer events change fewer fields, and what never changes needs no lemma.
class Study {
 public:
  // Throws Refusal.
  explicit Study(Setting setting);

  [[nodiscard]] const Setting& setting() const { return setting_; }
  // The twin's state now, as constants.
  [[nodiscard]] Memory memory_of(Twin& twin) const;

  void note_start(const World<Concrete>& world, Twin& twin);
  void note_sample(const World<Concrete>& world, const Event& event, Twin& twin);

  // For each cell, by the samples so far.
  [[nodiscard]] std::vector<Role> roles() const;
  [[nodiscard]] std::vector<State> take_samples() { return std::move(samples_); }

 private:
  // One for each cell.
  [[nodiscard]] std::vector<long double> cell_values(Twin& twin) const;

  Setting setting_;
  std::vector<RoleFinder> role_finders_;
  std::vector<long double> last_values_;
  // A few states of each kind, which is what the event was and what it changed.
  std::map<std::vector<bool>, int> samples_of_kind_;
  std::vector<State> samples_;
};

}  // namespace cubicheck::smt::code
