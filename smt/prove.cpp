#include "smt/prove.hpp"

#include <fmt/core.h>

#include "smt/assumptions.hpp"
#include "smt/induction.hpp"
#include "smt/quiche/subject.hpp"
#include "smt/smtlib.hpp"
#include "smt/witness.hpp"

namespace cubicheck::smt {
namespace {

std::vector<std::string> assumptions_of(const Subject& subject, const Property& property,
                                        const Narrowing& world) {
  std::vector<std::string> all;
  const auto add = [&](const char* words, bool /*holds*/) { all.emplace_back(words); };
  for_each_assumption(Connection<>{}, add);
  for_each_assumption(Connection<>{}, Path<Concrete>{}, Move<Concrete>{}, add);
  for_each_assumption(world, Connection<>{}, Move<Concrete>{}, add);
  std::ranges::copy(subject.assumptions(), std::back_inserter(all));
  if (property.name == NoFutureBoundary<Concrete>::name) {
    all.push_back(fmt::format("For {}: every loss is declared on an ACK.", property.name));
  } else if (is_bound_in_rounds(property)) {
    all.push_back(fmt::format(
        "For {}: the sender has data, and fills its window to the byte before each ACK.",
        property.name));
    all.push_back(fmt::format(
        "For {}: rounds count only after a grace, until packets have been in flight since the last "
        "loss for twice the longest wait of any packet. One slow packet can make that thousands of "
        "rounds.",
        property.name));
  }
  return all;
}

class Prover {
 public:
  Prover(Subject& subject, const Criteria& criteria, const Budget& budget)
      : subject_(subject), criteria_(criteria), meter_(budget) {}

  Proof decide(const Property& property) {
    const Stopwatch clock;
    const std::int64_t work_before = meter_.work_done();
    Proof proof{property};
    try {
      if (!prove(proof)) {
        refute_by_trace(proof);
      }
    } catch (const Undecided& undecided) {
      proof = {.property = property, .reason = undecided.what()};
    }
    proof.seconds = clock.seconds();
    proof.work = meter_.work_done() - work_before;
    return proof;
  }

  [[nodiscard]] std::map<std::string, std::string> scripts() const {
    std::map<std::string, std::string> scripts;
    if (induction_ && !met_.empty()) {
      for (const auto* obligations : {&induction_->invariant_obligations(), &met_}) {
        for (const Obligation& obligation : *obligations) {
          scripts[obligation.name] = to_smtlib(obligation, subject_.name());
        }
      }
    }
    return scripts;
  }

 private:
  const Induction& induction() {
    return induction_ ? *induction_
                      : induction_.emplace(subject_, parameters_, meter_, criteria_.world);
  }
  WitnessSearch& witnesses() {
    return witnesses_ ? *witnesses_ : witnesses_.emplace(subject_, criteria_, meter_);
  }

  bool is_met(const Obligation& obligation) { return !refute(obligation, meter_); }

  // A vacuous property passes, so that outcome must hide nothing that search could find.
  void require_harmless_vacuity(const Property& property) {
    if (witnesses().premise_was_seen(property)) {
      throw Undecided{"the solver finds its premise impossible, but a real run meets it"};
    }
    if (is_bound_in_rounds(property)) {
      throw Undecided{"the window never falls to the declared minimum, and may stall above it"};
    }
  }

  // Whether the invariant implies the property.
  bool prove(Proof& proof) {
    const Property& property = proof.property;
    Parameters tightest = parameters_;
    if (!is_met(induction().never_violated(property.name, tightest))) {
      return false;
    }
    if (is_met(induction().never_applies(property.name, parameters_))) {
      require_harmless_vacuity(property);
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
    proof.assumptions = assumptions_of(subject_, property, criteria_.world);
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
  Subject& subject_;
  const Criteria& criteria_;
  const Parameters& parameters_ = criteria_.parameters;
  Meter meter_;
  std::optional<Induction> induction_;
  std::optional<WitnessSearch> witnesses_;
  std::vector<Obligation> met_;
};

}  // namespace

bool is_provable(const Property& property) {
  bool found = false;
  Monitors<Concrete>{}.for_each(
      [&](const auto& monitor) { found |= monitor.name == property.name; });
  return found;
}

Proofs prove(const ModelOptions& model, const Criteria& criteria, const Budget& budget,
             bool with_obligations) {
  const std::unique_ptr<Subject> subject = quiche::subject_of(model);
  Prover prover{*subject, criteria, budget};
  Proofs result;
  result.proofs.resize(criteria.properties.size());
  // The search for a stall can use any budget, so it gets what the others leave.
  for (const bool is_liveness : {false, true}) {
    for (std::size_t i = 0; i < criteria.properties.size(); ++i) {
      if (is_bound_in_rounds(criteria.properties[i]) == is_liveness) {
        result.proofs[i] = prover.decide(criteria.properties[i]);
      }
    }
  }
  if (with_obligations) {
    result.obligations = prover.scripts();
  }
  return result;
}

}  // namespace cubicheck::smt
