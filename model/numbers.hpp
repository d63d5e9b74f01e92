#pragma once

#include <cstdint>

#include "model/quiche/arithmetic.hpp"
#include "model/units.hpp"

namespace cubicheck {

// The number types that the model and the monitors are written over: `Concrete` to run them,
// symbolic ones to prove them. A symbolic condition cannot drive an `if`, so conditions go through
// `select` for a value and `branch` for an update.
template <class N>
concept Numbers = requires(typename N::Bool condition, typename N::Time time) {
  typename N::Int;
  typename N::Real;
  typename N::Bytes;
  N::select(condition, time, time);
  N::max(time, time);
  N::min(time, time);
};

struct Concrete : Arithmetic {
  using Bool = bool;
  using Int = std::int64_t;
  using Real = double;
  using Time = cubicheck::Time;
  using Bytes = cubicheck::Bytes;

  template <class T>
  static constexpr T select(bool condition, const T& yes, const T& no) {
    return condition ? yes : no;
  }
  template <class T>
  static constexpr T max(const T& a, const T& b) {
    return a < b ? b : a;
  }
  template <class T>
  static constexpr T min(const T& a, const T& b) {
    return b < a ? b : a;
  }

  // `yes` and `no` may change `state` and nothing else.
  template <class State, class Yes, class No>
  static constexpr void branch(State& /*state*/, bool condition, const Yes& yes, const No& no) {
    if (condition) {
      yes();
    } else {
      no();
    }
  }
  template <class State, class Yes>
  static constexpr void branch(State& state, bool condition, const Yes& yes) {
    branch(state, condition, yes, [] {});
  }
};

template <Numbers N>
[[nodiscard]] constexpr typename N::Bool implies(const typename N::Bool& premise,
                                                 const typename N::Bool& conclusion) {
  return !premise || conclusion;
}

// `std::optional` for any number type. An unset value is zero.
//
// Like every struct of numbers, it lists its members in `fields`, which calls `visit` with each
// member's name and that member of each argument. That is all the solver needs to know of it,
// and smt/symbolic.hpp does not compile if a member is left out.
template <Numbers N, class T>
struct Maybe {
  typename N::Bool is_set{};
  T value{};

  static constexpr Maybe of(const T& value) { return {typename N::Bool{true}, value}; }

  static constexpr void fields(auto&& visit, auto&... maybe) {
    visit("is_set", maybe.is_set...);
    visit("value", maybe.value...);
  }
};

template <Numbers N>
using MaybeTime = Maybe<N, typename N::Time>;

}  // namespace cubicheck
