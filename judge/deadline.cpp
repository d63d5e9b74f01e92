#include "judge/deadline.hpp"

#include <cmath>

#include "base/stopwatch.hpp"

namespace cubicheck::judge {
namespace {

class TimedController final : public Controller {
 public:
  TimedController(std::unique_ptr<Controller> real, Stopwatch clock, double seconds)
      : real_(std::move(real)), clock_(clock), seconds_(seconds) {}

  const Observation<>& start(const Connection<>& connection) override {
    return in_time().start(connection);
  }
  const Observation<>& on(const Event& event) override { return in_time().on(event); }
  [[nodiscard]] Features features() const override { return real_->features(); }
  std::span<const Variable> variables() override { return real_->variables(); }
  std::array<Controller*, 2> pair() override { return in_time().pair(); }

 private:
  Controller& in_time() {
    if (clock_.seconds() >= seconds_) {
      throw OutOfTime{};
    }
    return *real_;
  }

  std::unique_ptr<Controller> real_;
  Stopwatch clock_;
  double seconds_;
};

}  // namespace

Subject within(Subject subject, double seconds) {
  if (subject.is_slow && std::isfinite(seconds)) {
    subject.make = [make = subject.make, clock = Stopwatch{}, seconds] {
      return std::make_unique<TimedController>(make(), clock, seconds);
    };
  }
  return subject;
}

}  // namespace cubicheck::judge
