#pragma once

#include <bitset>

#include "smt/code/view.hpp"

namespace cubicheck::smt::code {

// "If the premise, then the conclusion", by their indices.
struct Lemma {
  std::size_t premise = 0;
  std::size_t conclusion = 0;

  friend auto operator<=>(const Lemma&, const Lemma&) = default;
};

// A view's values in one state. What is not known is not a number, or unset.
struct Sample {
  std::vector<long double> quantities;
  std::vector<std::optional<bool>> conditions;
};

[[nodiscard]] Sample sample_of(const View& view, const z3::model& model);
[[nodiscard]] long double number_in(const z3::model& model, const z3::expr& term);

// Every lemma that a view allows: a comparison of two quantities, or a condition, under any one
// condition. There are too many to hand to a solver, so they are a table that states strike from.
class Candidates {
 public:
  explicit Candidates(const View& view);

  // Drops those that are false there.
  void strike(const Sample& sample);
  void strike(const Lemma& lemma) { alive_[lemma.conclusion].reset(lemma.premise); }
  [[nodiscard]] bool has(const Lemma& lemma) const {
    return alive_[lemma.conclusion][lemma.premise];
  }
  // Those that are left, false there, and true in `allowed` if there is one. The simplest are
  // first.
  [[nodiscard]] std::vector<Lemma> excluding(const Sample& sample, const Sample* allowed) const;

  [[nodiscard]] Bool formula(const Lemma& lemma, const View& view) const;
  [[nodiscard]] std::string words(const Lemma& lemma) const;
  [[nodiscard]] std::optional<Lemma> named(std::string_view words) const;

 private:
  static constexpr std::size_t most_premises = 320;
  using Premises = std::bitset<most_premises>;

  struct Conclusion {
    enum class Form : std::uint8_t { condition, at_most, less };

    Form form;
    std::size_t left;
    std::size_t right;
    int rank;
    std::string words;
  };

  void add_comparisons(const View& view, std::size_t left, std::size_t right, const Premises& usual,
                       const Premises& all);
  [[nodiscard]] static bool is_false(const Conclusion& conclusion, const Sample& sample);
  [[nodiscard]] static Premises premises_met(const Sample& sample);

  std::vector<std::string> premises_;
  std::vector<int> premise_ranks_;
  std::vector<Conclusion> conclusions_;
  // By conclusion.
  std::vector<Premises> alive_;
};

}  // namespace cubicheck::smt::code
