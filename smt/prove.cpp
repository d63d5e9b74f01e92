#include "smt/prove.hpp"

#include <fmt/core.h>

#include "smt/assumptions.hpp"
#include "smt/induction.hpp"
#include "smt/smtlib.hpp"
#include "smt/witness.hpp"

namespace cubicheck {
namespace smt {
namespace {

std::vector<std::string> assumptions_of(const Property& property) {
  std::vector<std::string> all;
  const auto add = [&](const char* words, bool /*holds*/) { all.emplace_back(words); };
  for_each_assumption(Connection<>{}, add);
  for_each_assumption(World<Concrete>{}, Move<Concrete>{}, add);
  all.emplace_back(
      "Floating-point arithmetic obeys a few tested facts, such as that the curve never falls.");
  if (property.name == NoFutureBoundary<Concrete>::name) {
    all.push_back(fmt::format("For {}: every loss is declared on an ACK.", property.name));
  } else if (is_bound_in_rounds(property)) {
    all.push_back(fmt::format(
        "For {}: the sender has data, and fills its window to the byte before each ACK.",
        property.name));
  }
  return all;
}

class Prover {
 public:
  Prover(const ModelOptions& model, const Parameters& parameters, double seconds)
      : variant_(variant_of(model)),
        parameters_(parameters),
        deadline_(Deadline::clock::now() + std::chrono::duration_cast<Deadline::duration>(
                                               std::chrono::duration<double>{seconds})) {}

  Proof decide(const Property& property) {
    const Deadline start = Deadline::clock::now();
    Proof proof{property};
    try {
      if (!prove(proof)) {
        refute_by_trace(proof);
      }
    } catch (const Undecided& undecided) {
      proof = {.property = property, .reason = undecided.what()};
    }
    proof.seconds = std::chrono::duration<double>(Deadline::clock::now() - start).count();
    return proof;
  }

  [[nodiscard]] std::map<std::string, std::string> scripts(const std::string& subject) const {
    std::map<std::string, std::string> scripts;
    if (induction_ && !met_.empty()) {
      for (const auto* obligations : {&induction_->invariant_obligations(), &met_}) {
        for (const Obligation& obligation : *obligations) {
          scripts[obligation.name] = to_smtlib(obligation, subject);
        }
      }
    }
    return scripts;
  }

 private:
  const Induction& induction() {
    return induction_ ? *induction_ : induction_.emplace(variant_, parameters_, deadline_);
  }
  WitnessSearch& witnesses() {
    return witnesses_ ? *witnesses_ : witnesses_.emplace(variant_, parameters_, deadline_);
  }

  bool is_met(const Obligation& obligation) const { return !refute(obligation, deadline_); }

  // Whether the invariant implies the property.
  bool prove(Proof& proof) {
    const Property& property = proof.property;
    Parameters tightest = parameters_;
    if (!is_met(induction().never_violated(property.name, tightest))) {
      return false;
    }
    if (is_met(induction().never_applies(property.name, parameters_))) {
      proof.outcome = Proof::Outcome::vacuous;
      proof.reason = "no execution meets its premise";
      return true;
    }
    if (!witnesses().premise_is_reachable(property)) {
      throw Undecided{"it cannot be violated, but no execution was found that meets its premise"};
    }
    if (is_bound_in_rounds(property)) {
      for (tightest.rounds = 1; tightest.rounds < parameters_.rounds &&
                                !is_met(induction().never_violated(property.name, tightest));) {
        ++tightest.rounds;
      }
      proof.rounds = tightest.rounds;
    }
    met_.push_back(induction().never_violated(property.name, tightest));
    proof.outcome = Proof::Outcome::proved;
    proof.assumptions = assumptions_of(property);
    return true;
  }

  void refute_by_trace(Proof& proof) {
    const int spurious_before = witnesses().spurious();
    proof.counterexample = witnesses().violation(proof.property);
    if (!proof.counterexample) {
      throw Undecided{
          witnesses().spurious() > spurious_before
              ? "the solver's counterexample is spurious: it does not replay on the model"
              : "no invariant was found that implies it, and no short counterexample"};
    }
    proof.outcome = Proof::Outcome::refuted;
  }

  TermScope scope_;
  Variant variant_;
  Parameters parameters_;
  Deadline deadline_;
  std::optional<Induction> induction_;
  std::optional<WitnessSearch> witnesses_;
  std::vector<Obligation> met_;
};

}  // namespace
}  // namespace smt

bool is_provable(const Property& property) {
  bool found = false;
  smt::Monitors<Concrete>{}.for_each(
      [&](const auto& monitor) { found |= monitor.name == property.name; });
  return found;
}

Proofs prove(const ModelOptions& model, const Criteria& criteria, double seconds,
             bool with_obligations) {
  smt::Prover prover{model, criteria.parameters, seconds};
  Proofs result;
  result.proofs.resize(criteria.properties.size());
  // The search for a stall can use any amount of time, so it gets what the others leave.
  for (const bool is_liveness : {false, true}) {
    for (std::size_t i = 0; i < criteria.properties.size(); ++i) {
      if (smt::is_bound_in_rounds(criteria.properties[i]) == is_liveness) {
        result.proofs[i] = prover.decide(criteria.properties[i]);
      }
    }
  }
  if (with_obligations) {
    result.obligations = prover.scripts(judge::model_subject(model).name);
  }
  return result;
}

}  // namespace cubicheck
