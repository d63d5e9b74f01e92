#pragma once

#include <cstdint>
#include <unordered_map>

#include "network/history.hpp"

namespace cubicheck {

// Stands in for a slow, deterministic controller during the many similar runs of shrinking. It
// troubles the real one only once a run leaves every path that was taken before.
class FrugalController final : public Controller {
 public:
  explicit FrugalController(Controller& real) : real_(real) {}

  const Observation<>& start(const Connection<>& connection) override;
  const Observation<>& on(const Event& event) override;
  [[nodiscard]] Features features() const override { return real_.features(); }
  std::span<const Variable> variables() override;
  std::array<Controller*, 2> pair() override { return real_.pair(); }
  void run_ahead(const std::function<void()>& runs) override;

  // How many events the real controller has been given.
  [[nodiscard]] std::size_t events_passed_on() const { return events_passed_on_; }

 private:
  // Brings the real controller to where the run is.
  void catch_up();

  Controller& real_;
  // By a hash of the connection and all of its events so far.
  std::unordered_map<std::uint64_t, Observation<>> answers_;
  std::uint64_t path_ = 0;
  Connection<> connection_;
  // The events that were answered from memory, until the real controller is needed.
  History remembered_;
  bool is_real_needed_ = false;
  std::size_t events_passed_on_ = 0;
};

}  // namespace cubicheck
