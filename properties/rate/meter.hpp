#pragma once

#include "model/bottleneck.hpp"
#include "model/controller.hpp"
#include "properties/parameters.hpp"

namespace cubicheck::rate {

// Follows a run through a bottleneck.
class Meter {
 public:
  void start(const Parameters& /*design*/, const Bottleneck& path,
             const Connection<>& /*connection*/, const Observation<>& /*seen*/) {
    clock_ = StageClock{path.stages};
  }
  void observe(const Event& event, const Observation<>& /*seen*/) {
    while (clock_.advance(event.now)) {
    }
  }
  [[nodiscard]] bool is_waiting() const { return !clock_.is_last(); }

 private:
  StageClock clock_;
};

}  // namespace cubicheck::rate
