#pragma once

#include <deque>

#include "smt/code/candidates.hpp"

namespace cubicheck::smt::code {

// A question about one turn: can this happen?
struct Question {
  std::size_t turn = 0;
  // It may assume the lemmas of so many of the turn's loops: those that the run has entered.
  std::size_t loops = 0;
  Bool is_bad;
  // That the run gets there unharmed. The arithmetic on the way seldom matters.
  Bool is_reached = true;
  // What is bad, if that is not the property itself.
  std::string_view words = "this";

  [[nodiscard]] Bool formula() const { return is_reached && is_bad; }
};

// A place that has an invariant of its own: between turns, or the header of a loop.
struct Site {
  // Where its lemmas must be shown to hold.
  struct Duty {
    std::string name;
    std::size_t turn;
    std::size_t loops;
    Bool is_reached;
    View view;
  };

  std::string name;
  Candidates candidates;
  std::vector<Duty> duties;
};

// Where a turn may assume a site's lemmas.
struct Premise {
  std::size_t site;
  Bool is_reached;
  View view;
};

// All the turns of a user's code, and the sites between and within them.
class System {
 public:
  System(const Setting& setting, const Viewer& viewer);

  [[nodiscard]] std::span<const Premise> premises(const Question& question) const;
  // The property holds if none of these can happen.
  [[nodiscard]] std::vector<Question> violations(std::string_view property,
                                                 const Parameters& parameters) const;
  [[nodiscard]] std::vector<Question> premises_met(std::string_view property,
                                                   const Parameters& parameters) const;

  std::deque<Turn> turns;
  // The first is between turns.
  std::vector<Site> sites;

 private:
  void add_loop(const Viewer& viewer, std::size_t index, std::size_t number);
  void add_hazards(std::size_t turn, bool includes_fatal, std::vector<Question>& questions) const;
  void add_events(std::size_t turn, const std::function<Bool(const Successor<Symbolic>&)>& is_bad,
                  std::vector<Question>& questions) const;

  // By turn: the state's, unless it is the start, and then each loop's.
  std::vector<std::vector<Premise>> premises_;
};

}  // namespace cubicheck::smt::code
