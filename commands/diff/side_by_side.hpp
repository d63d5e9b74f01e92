#pragma once

#include "judge/divergence.hpp"
#include "judge/trace.hpp"
#include "network/sender.hpp"

// Two controllers on the same events.
namespace cubicheck::commands {

// By how much two windows may differ: bytes, or a percentage of the larger. Two pacing rates may
// differ by the same share.
struct Tolerance {
  double amount = 0;
  bool is_percentage = false;

  [[nodiscard]] bool allows(Bytes a, Bytes b) const;
  [[nodiscard]] bool allows_rates(std::int64_t a, std::int64_t b, Bytes window) const;
};

// Reads `1350` or `2.5%`. Throws InputError.
[[nodiscard]] Tolerance parse_tolerance(std::string_view text);

// Runs two controllers side by side, on the events that both take. The sender fills the larger
// window at the higher rate, or a tolerated difference would make one of them application-limited
// and grow from there.
class SideBySide final : private Controller, private Listener {
 public:
  SideBySide(Controller& subject, Controller& other, Tolerance tolerance)
      : subject_(subject), other_(other), tolerance_(tolerance), sender_(*this, *this) {}

  // Both end at the divergence.
  [[nodiscard]] std::optional<judge::Divergence> run(const Schedule& schedule);
  [[nodiscard]] std::optional<judge::Divergence> replay(const Trace& trace);

  // The latest run, with what the first controller showed.
  [[nodiscard]] const History& history() const { return history_; }

 private:
  const Observation<>& start(const Connection<>& connection) override;
  const Observation<>& on(const Event& event) override;
  [[nodiscard]] Features features() const override;
  bool on_event(const Event& event, const Observation<>& seen) override;
  [[nodiscard]] bool is_waiting() const override { return has_calm_; }
  const Observation<>& compare(const Observation<>& seen, const Observation<>& other);

  Controller& subject_;
  Controller& other_;
  Tolerance tolerance_;
  Sender sender_;
  History history_;
  Observation<> larger_;
  bool has_calm_ = true;
  std::optional<judge::Divergence> divergence_;
};

}  // namespace cubicheck::commands
