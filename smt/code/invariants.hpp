#pragma once

#include "smt/code/study.hpp"
#include "smt/survey.hpp"

namespace cubicheck::smt::code {

[[nodiscard]] inline Scope scope_of(std::string_view property) {
  return covers_every_event(property) ? Scope::every_event : Scope::orderly;
}

// An invariant for each scope, found when a property first needs it. The orderly one starts from
// the other's lemmas.
class Invariants final : public Invariant {
 public:
  // `study_for` throws Undecided if the code is refused in that scope.
  Invariants(std::function<Study&(Scope)> study_for, Meter& meter, Survey& survey,
             std::vector<std::string> saved)
      : study_for_(std::move(study_for)),
        meter_(meter),
        survey_(survey),
        saved_(std::move(saved)) {}

  [[nodiscard]] std::optional<std::string> gap(std::string_view property,
                                               const Parameters& parameters) override;
  [[nodiscard]] bool rules_out_premise(std::string_view property,
                                       const Parameters& parameters) override {
    return under(scope_of(property)).rules_out_premise(property, parameters);
  }
  void claim(std::string_view property, const Parameters& parameters) override {
    under(scope_of(property)).claim(property, parameters);
  }
  [[nodiscard]] std::vector<Obligation> obligations() override;
  [[nodiscard]] std::vector<std::string> lines() const override;

 private:
  Inference& under(Scope scope);

  std::function<Study&(Scope)> study_for_;
  Meter& meter_;
  Survey& survey_;
  std::vector<std::string> saved_;
  std::map<Scope, std::unique_ptr<Inference>> found_;
};

}  // namespace cubicheck::smt::code
