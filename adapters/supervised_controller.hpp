#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "judge/trace.hpp"

namespace cubicheck::adapters {

// A controller that takes longer than this over one event has hung.
inline constexpr std::chrono::seconds max_answer_time{5};

// A larger window counts as this one, and a larger threshold as none. It is exact in JSON.
inline constexpr std::int64_t max_reported = std::int64_t{1} << 53;

// Where a user's controller comes from, and where its input goes if it breaks.
struct Origin {
  std::string name;
  std::string flag;
  std::string crash_folder;
};

// What every user's controller needs around it: the record of its connection, for when it breaks,
// and spot checks that the same events get the same answers.
class SupervisedController : public Controller {
 public:
  const Observation<>& start(const Connection<>& connection) final;
  const Observation<>& on(const Event& event) final;
  [[nodiscard]] Features features() const final { return trace_.features; }

  [[nodiscard]] bool has_failed() const { return has_failed_; }

 protected:
  explicit SupervisedController(const Origin& origin);

  // Both throw InputError with the bare cause if the controller breaks.
  virtual Observation<> open(const Trace& header, Features& features) = 0;
  virtual Observation<> deliver(const Event& event) = 0;
  // Ends the connection, if there is one, while its trace is still at hand.
  virtual void close() {}
  // Ends a broken controller, and returns what it wrote to standard error.
  virtual std::string last_words() { return {}; }

  // Saves the trace so far, and returns the whole message for the user.
  [[nodiscard]] std::string failure_report(std::string_view cause);

 private:
  void repeat_connection();
  void require_same(const Observation<>& before, const Observation<>& now, std::size_t events);

  std::string flag_;
  std::string crash_folder_;
  Trace trace_;
  Observation<> initial_;
  Observation<> seen_;
  // The event that the controller has yet to answer.
  const Event* pending_ = nullptr;
  // Those that had an event.
  std::int64_t connections_ = 0;
  bool has_failed_ = false;
};

}  // namespace cubicheck::adapters
