#include "commands/check/proofs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/os/files.hpp"
#include "commands/counterexamples.hpp"
#include "fuzz/minimize.hpp"
#include "model/quiche/model_controller.hpp"
#include "smt/prove.hpp"

namespace cubicheck::commands {
namespace {

Result result_of_proof(const Case& judged, const smt::Proof& proof) {
  const Stopwatch clock;
  Result result{proof.property, engine::z3,       Status::inconclusive, 0,
                proof.reason,   proof.assumptions};
  result.rounds = proof.rounds;
  if (proof.outcome == smt::Proof::Outcome::proved) {
    result.status = Status::proved;
  } else if (proof.outcome == smt::Proof::Outcome::vacuous) {
    result.status = Status::not_applicable;
  } else if (proof.counterexample) {
    result.counterexample = confirm(
        judged, proof.property,
        minimize(judged.subject, judged.criteria.only(proof.property), *proof.counterexample));
    result.status = result.counterexample ? Status::violated : Status::inconclusive;
    result.reason = result.counterexample ? "" : "the solver's counterexample does not replay";
  }
  result.seconds = proof.seconds + clock.seconds();
  return result;
}

// The files of several subjects can share a folder.
void write_obligations(const std::string& folder, const judge::Subject& subject,
                       const smt::Proofs& proofs) {
  std::string prefix = subject.name;
  std::replace_if(
      prefix.begin(), prefix.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const bool is_plain_name = prefix == subject.name && prefix.size() < 40;
  if (!is_plain_name) {
    prefix = fmt::format("rule-{:08x}",
                         static_cast<std::uint32_t>(std::hash<std::string>{}(subject.name)));
  }
  std::filesystem::create_directories(folder);
  for (const auto& [name, script] : proofs.obligations) {
    os::write_file(std::filesystem::path{folder} / fmt::format("{}.{}.smt2", prefix, name), script);
  }
}

}  // namespace

std::vector<Result> prove_all(const Case& judged, const CheckOptions& options) {
  const judge::Subject& subject = judged.subject;
  const Criteria& criteria = judged.criteria;
  const bool is_only_engine = !options.rapidcheck && !options.libfuzzer;
  std::vector<Result> results;
  Criteria provable{.parameters = criteria.parameters, .world = criteria.world};
  for (const Property& property : criteria.properties) {
    // A proof knows nothing of circumstances.
    const bool is_provable =
        smt::is_provable(property) && !property.known_when && property.known_elsewhere.empty();
    const std::string missing =
        subject.model
            ? missing_for(property, features_of(variant_of(*subject.model)), criteria.parameters)
            : "proofs cover the built-in model only";
    if (is_provable && missing.empty()) {
      provable.properties.push_back(property);
    } else if (is_only_engine && is_provable) {
      results.push_back({property, engine::z3,
                         subject.model ? Status::not_applicable : Status::inconclusive, 0,
                         missing});
    } else if (is_only_engine && options.properties_were_named && !property.known_when) {
      results.push_back(
          {property, engine::z3, Status::inconclusive, 0, "only search can judge this property"});
    }
  }
  if (!subject.model || provable.properties.empty()) {
    return results;
  }
  const bool emits = !options.emit_smt2.empty();
  if (emits) {
    os::require_writable_folder(options.emit_smt2);
  }
  const smt::Budget budget = std::isfinite(options.proof_seconds)
                                 ? smt::Budget{INT64_MAX, options.proof_seconds}
                                 : smt::Budget{};
  const smt::Proofs proofs = smt::prove(*subject.model, provable, budget, emits);
  if (emits) {
    write_obligations(options.emit_smt2, subject, proofs);
  }
  for (const smt::Proof& proof : proofs.proofs) {
    results.push_back(result_of_proof(judged, proof));
  }
  return results;
}

}  // namespace cubicheck::commands
