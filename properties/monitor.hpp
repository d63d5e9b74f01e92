#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

// A monitor of any type, running on concrete events.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  virtual void reset() = 0;
  virtual Outcome<> observe(const Parameters& parameters, const Event& event,
                            const Transition<>& transition) = 0;
  // A sentence on why the transition just observed is a violation.
  [[nodiscard]] virtual std::string cause(const Parameters& parameters,
                                          const Transition<>& transition) const = 0;
  // Whether the controller owes a response that more calm rounds would show.
  [[nodiscard]] virtual bool is_waiting(const Parameters& /*parameters*/,
                                        const Transition<>& /*transition*/) const {
    return false;
  }
  // For a bound in rounds: the least with which the run so far would pass. Otherwise 0.
  [[nodiscard]] virtual std::int64_t rounds_needed() const { return 0; }
};

// `value` after `transition`. A monitor with no memory has no `after`.
template <class Value, Numbers N>
[[nodiscard]] constexpr Value monitor_after(const Value& value, const Parameters& parameters,
                                            const Transition<N>& transition) {
  if constexpr (requires { value.after(parameters, transition); }) {
    return value.after(parameters, transition);
  } else {
    return value;
  }
}

// Runs a monitor value. `describe(value, parameters, transition)` words its violations.
template <class Value, auto describe>
class MonitorOf final : public Monitor {
 public:
  static std::unique_ptr<Monitor> make() { return std::make_unique<MonitorOf>(); }

  void reset() override {
    value_ = {};
    rounds_needed_ = 0;
  }

  Outcome<> observe(const Parameters& parameters, const Event& /*event*/,
                    const Transition<>& transition) override {
    value_ = monitor_after(value_, parameters, transition);
    const Outcome<> outcome = value_.judge(parameters, transition);
    if constexpr (requires { value_.rounds_needed(parameters, transition); }) {
      if (outcome.premise) {
        rounds_needed_ =
            Concrete::max(rounds_needed_, value_.rounds_needed(parameters, transition));
      }
    }
    return outcome;
  }

  [[nodiscard]] std::string cause(const Parameters& parameters,
                                  const Transition<>& transition) const override {
    return describe(value_, parameters, transition);
  }

  [[nodiscard]] bool is_waiting(const Parameters& parameters,
                                const Transition<>& transition) const override {
    if constexpr (requires { value_.is_waiting(parameters, transition); }) {
      return value_.is_waiting(parameters, transition);
    } else {
      return false;
    }
  }

  [[nodiscard]] std::int64_t rounds_needed() const override { return rounds_needed_; }

 private:
  Value value_;
  std::int64_t rounds_needed_ = 0;
};

}  // namespace cubicheck
