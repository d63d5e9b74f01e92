#include "smt/smtlib.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cubicheck::smt {
namespace {

std::string declarations_of(const Variables& variables) {
  std::map<std::string, std::string> sorts;
  for (const z3::expr& variable : variables.all()) {
    sorts[variable.to_string()] = variable.get_sort().to_string();
  }
  std::string text;
  for (const auto& [name, sort] : sorts) {
    text += fmt::format("(declare-const {} {})\n", name, sort);
  }
  return text;
}

// A line break in a user's rule must not end the comment.
std::string comment(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return "; " + text + '\n';
}

}  // namespace

std::string to_smtlib(const Obligation& obligation, const std::string& subject) {
  Variables declarations;
  std::string body;
  for (const Obligation::Section& section : obligation.hypotheses) {
    body += "\n;;" + comment(section.title);
    for (const Claim& claim : section.claims) {
      declarations.collect(claim.formula);
      body += fmt::format("\n{}(assert {})\n", comment(claim.words), claim.formula.to_string());
    }
  }
  body += "\n;;; The goals\n";
  std::string goals = "true";
  for (std::size_t i = 0; i < obligation.goals.size(); ++i) {
    const Claim& goal = obligation.goals[i];
    declarations.collect(goal.formula);
    body += fmt::format("\n{}(define-fun goal.{} () Bool {})\n", comment(goal.words), i + 1,
                        goal.formula.to_string());
    goals += fmt::format(" goal.{}", i + 1);
  }
  return fmt::format(
      "{}{}; The answer \"unsat\" means that this is so. Times are microseconds, sizes are bytes.\n"
      "(set-info :smt-lib-version 2.6)\n(set-logic ALL)\n(set-info :status unsat)\n\n{}{}\n"
      "; Could any goal fail?\n(assert (not (and true {})))\n(check-sat)\n",
      comment("cubicheck obligation, version 1, for " + subject), comment(obligation.summary),
      declarations_of(declarations), body, goals);
}

}  // namespace cubicheck::smt
