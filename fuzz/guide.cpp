#include "fuzz/guide.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cubicheck::fuzz {
namespace {

// Drawing a schedule and starting a run cost about as much as so many events.
constexpr double events_a_start = 100;
// A premise is rare if fewer than one run in so many meets it.
constexpr std::int64_t rare_one_in = 16;
// A lead's weight, against that of a mean situation. It is highest when the lead has just come
// nearer, and fades with each try that does not.
constexpr double least_weight = 0.3;
constexpr double fresh_weight = 8;
constexpr double fading = 0.88;
// After so many, it may be on a hill that is too low, and makes way for the next.
constexpr int most_tries = 30;
// The same weights for a violation. Some stacks have twenty, so each gets less, for longer.
constexpr double least_weight_of_violation = 0.1;
constexpr double fading_of_violation = 0.97;

// A distance to a bound says more than any count of small departures. It goes by steps, or every
// trifle would make a lead fresh again.
std::int64_t score_of(const RunResult& result) {
  constexpr double least_nearness = 0.5;
  constexpr double steps = 30;
  constexpr std::int64_t above_any_count = 1'000'000;
  return result.nearness > least_nearness ? above_any_count + std::llround(result.nearness * steps)
                                          : result.near_misses;
}

}  // namespace

Guide::Guide(const Repertoire& repertoire, std::uint64_t seed) : random_(seed) {
  for (const Situation& situation : repertoire.situations()) {
    // Charged for one run in advance, so that the cheap ones go first.
    sources_.push_back({{situation.weight, situation.usual_events / situation.weight}, situation});
    mean_weight_ += situation.weight;
  }
  mean_weight_ /= static_cast<double>(sources_.size());
}

Guide::Source& Guide::poorest_source() {
  return *std::min_element(sources_.begin(), sources_.end(),
                           [](const Source& a, const Source& b) { return a.spent < b.spent; });
}

Input Guide::next() {
  Source& source = poorest_source();
  payer_ = &source;
  Lead* followed = nullptr;
  for (Lead& lead : leads_) {
    if (!lead.input.empty() && lead.spent < payer_->spent) {
      payer_ = followed = &lead;
    }
  }
  return followed != nullptr ? follow(*followed) : source.latest = source.situation.draw(random_);
}

Input Guide::follow(Lead& lead) {
  Input input = near(lead.input);
  if (lead.is_violated) {
    lead.weight =
        std::max(lead.weight * fading_of_violation, least_weight_of_violation * mean_weight_);
  } else if (++lead.tries < most_tries) {
    lead.weight = std::max(lead.weight * fading, least_weight * mean_weight_);
  } else {
    lead.input.clear();
    lead.score = 0;
  }
  return input;
}

Input Guide::near(std::span<const std::uint8_t> input) {
  Source& donor = sources_[random_() % sources_.size()];
  if (donor.latest.empty()) {
    donor.latest = donor.situation.draw(random_);
  }
  return mutated(input, donor.latest, random_);
}

void Guide::learn(std::span<const std::uint8_t> input, std::size_t events,
                  std::span<const RunResult> results) {
  ++runs_;
  if (Account* payer = std::exchange(payer_, nullptr)) {
    payer->spent += (events_a_start + static_cast<double>(events)) / payer->weight;
  }
  leads_.resize(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    learn(leads_[i], input, results[i]);
  }
}

void Guide::learn(Lead& lead, std::span<const std::uint8_t> input, const RunResult& result) {
  if (lead.is_violated) {
    return;
  }
  lead.is_violated = result.violation.has_value();
  lead.premises_met += result.premise_met ? 1 : 0;
  const bool is_rare = lead.premises_met * rare_one_in < runs_;
  const std::int64_t score = score_of(result);
  const bool is_nearer = lead.is_violated || score > lead.score;
  if (!is_rare && !is_nearer && lead.score == 0) {
    lead.input.clear();
  } else if (is_nearer || (result.premise_met && lead.score == 0)) {
    // It is not owed the turns that it missed, and one that has come nearer owes nothing.
    if (lead.input.empty() || is_nearer) {
      lead.spent = poorest_source().spent - 1;
    }
    lead.input.assign(input.begin(), input.end());
    lead.score = score;
    lead.tries = 0;
    lead.weight = (lead.is_violated ? 1 : is_nearer ? fresh_weight : least_weight) * mean_weight_;
  }
}

}  // namespace cubicheck::fuzz
