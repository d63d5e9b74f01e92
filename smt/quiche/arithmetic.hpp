#pragma once

#include "smt/symbolic.hpp"

namespace cubicheck::smt::quiche {

// The numbers on which the model computes its own transition relation: symbols, with `Arithmetic`
// by way of arithmetic_facts.hpp.
struct Abstract : Symbolic {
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

}  // namespace cubicheck::smt::quiche
