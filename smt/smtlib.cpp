#include "smt/smtlib.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace cubicheck::smt {
namespace {

class Declarations {
 public:
  void collect(const z3::expr& expr) {
    if (!visited_.insert(expr.id()).second) {
      return;
    }
    if (expr.is_const() && expr.decl().decl_kind() == Z3_OP_UNINTERPRETED) {
      sorts_[expr.to_string()] = expr.get_sort().to_string();
    }
    for (unsigned i = 0; i < expr.num_args(); ++i) {
      collect(expr.arg(i));
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, sort] : sorts_) {
      text += fmt::format("(declare-const {} {})\n", name, sort);
    }
    return text;
  }

 private:
  std::set<unsigned> visited_;
  std::map<std::string, std::string> sorts_;
};

// A line break in a user's rule must not end the comment.
std::string comment(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return "; " + text + '\n';
}

}  // namespace

std::string to_smtlib(const Obligation& obligation, const std::string& subject) {
  Declarations declarations;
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
      declarations.text(), body, goals);
}

}  // namespace cubicheck::smt
