#pragma once

#include <string>
#include <type_traits>

#include "model/numbers.hpp"
#include "smt/terms.hpp"

namespace cubicheck::smt {

// Calls `visit` with the dotted name of each number in a struct, and that number of each argument.
template <class Visit, class First, class... Rest>
void for_each_number(const std::string& name, const Visit& visit, First& first, Rest&... rest) {
  const auto descend = [&](const char* field, auto&... members) {
    for_each_number(name + '.' + field, visit, members...);
  };
  if constexpr (requires { std::remove_const_t<First>::fields([](auto&&...) {}, first); }) {
    std::remove_const_t<First>::fields(descend, first, rest...);
  } else {
    visit(name, first, rest...);
  }
}

// The numbers on which the model computes its own transition relation.
struct Symbolic {
  using Bool = smt::Bool;
  using Int = smt::Int;
  using Real = smt::Real;
  using Time = Quantity<MicrosecondUnit, Int>;
  using Bytes = Quantity<ByteUnit, Int>;

  template <class T>
  static T select(const Bool& condition, T yes, const T& no) {
    for_each_number(
        {},
        [&](const std::string&, auto& a, const auto& b) {
          using Number = std::remove_reference_t<decltype(magnitude(a))>;
          magnitude(a) = Number{choose(condition, magnitude(a).expr(), magnitude(b).expr())};
        },
        yes, no);
    return yes;
  }
  template <class T>
  static T max(const T& a, const T& b) {
    return select(a < b, b, a);
  }
  template <class T>
  static T min(const T& a, const T& b) {
    return select(b < a, b, a);
  }

  // Runs both sides and joins the results.
  template <class State, class Yes, class No>
  static void branch(State& state, const Bool condition, const Yes& yes, const No& no) {
    const State before = state;
    yes();
    const State taken = std::exchange(state, before);
    no();
    state = select(condition, taken, state);
  }
  template <class State, class Yes>
  static void branch(State& state, const Bool& condition, const Yes& yes) {
    branch(state, condition, yes, [] {});
  }

  // `Arithmetic`, by way of arithmetic_facts.hpp.
  static Real real(const Bytes& bytes);
  static Bytes floor(const Real& bytes);
  static Bytes times_beta(const Bytes& bytes);
  static Int packets_in(const Bytes& cwnd, const Bytes& mss);
  static Real converged_w_max(const Bytes& cwnd);
  static Real k(const Real& w_max, const Bytes& cwnd, const Bytes& mss);
  static CurvePoints<Real> w_cubic(const Real& k, const Real& w_max, const Time& t, const Time& rtt,
                                   const Bytes& mss);
  static Real next_w_est(const Real& w_est, const Real& alpha, const Bytes& acked,
                         const Bytes& cwnd, const Bytes& mss);
  static Bytes curve_increase(const Bytes& gap, const Bytes& cwnd, const Bytes& mss);
};

// A struct of variables, named `name.field`.
template <class T>
[[nodiscard]] T unknown(const std::string& name) {
  T value;
  for_each_number(
      name,
      [](const std::string& field, auto& number) {
        magnitude(number) = std::remove_reference_t<decltype(magnitude(number))>::variable(field);
      },
      value);
  return value;
}

// Each number of `a` equals that of `b`, which may be concrete.
template <class A, class B>
[[nodiscard]] Bool equal(const A& a, const B& b) {
  z3::expr_vector equalities{TermScope::context()};
  for_each_number(
      {},
      [&](const std::string&, const auto& x, const auto& y) {
        equalities.push_back((magnitude(x) == magnitude(y)).expr());
      },
      a, b);
  return Bool{z3::mk_and(equalities)};
}

}  // namespace cubicheck::smt
