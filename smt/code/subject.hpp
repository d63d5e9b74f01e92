#pragma once

#include "smt/code/inference.hpp"
#include "smt/code/twin.hpp"

namespace cubicheck::smt::code {

// A user's controller, read from its IR. Besides what `Subject` says, it throws Refusal and
// Mismatch.
class CodeSubject final : public Subject {
 public:
  CodeSubject(std::string name, const Program& program, const Native& native,
              const Criteria& criteria, std::vector<std::string> saved_invariant);

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::vector<std::string> assumptions() const override;
  [[nodiscard]] std::unique_ptr<Invariant> invariant(const Criteria& criteria, Meter& meter,
                                                     Survey& survey) override;
  [[nodiscard]] Answer step(const World<Symbolic>& world, const Memory& memory,
                            const Move<Symbolic>& move, const Move<Symbolic>& last) const override;
  [[nodiscard]] Memory any_memory(const std::string& name) const override {
    return unknown_memory(setting_, name);
  }
  [[nodiscard]] bool is_users_code() const override { return true; }

  [[nodiscard]] Twin& controller() override { return twin_; }
  [[nodiscard]] Memory controller_memory() const override;
  [[nodiscard]] int controller_mode() const override { return 0; }
  void note_start(const World<Concrete>& world) override;
  void note_sample(const World<Concrete>& world, const Event& event) override;

  [[nodiscard]] const Setting& setting() const { return setting_; }

 private:
  // One for each cell.
  [[nodiscard]] std::vector<long double> cell_values() const;

  std::string name_;
  mutable Twin twin_;
  Setting setting_;
  std::vector<std::string> saved_invariant_;

  std::vector<RoleFinder> role_finders_;
  std::vector<long double> last_values_;
  // A few states of each kind, which is what the event was and what it changed.
  std::map<std::vector<bool>, int> samples_of_kind_;
  std::vector<State> samples_;
};

}  // namespace cubicheck::smt::code
