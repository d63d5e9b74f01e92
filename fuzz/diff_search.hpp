#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "fuzz/search.hpp"
#include "judge/trace.hpp"
#include "network/sender.hpp"

// Two controllers on the same events.
namespace cubicheck {

// By how much two windows may differ: bytes, or a percentage of the larger.
struct Tolerance {
  double amount = 0;
  bool is_percentage = false;

  [[nodiscard]] bool allows(Bytes a, Bytes b) const;
};

// Reads `1350` or `2.5%`. Throws InputError.
[[nodiscard]] Tolerance parse_tolerance(std::string_view text);

// The first point at which two windows differ by more than the tolerance.
struct Divergence {
  // Up to and including the event that parts them: 0 if they start apart.
  std::size_t events = 0;
  Bytes cwnd;
  Bytes other_cwnd;
};

// Runs two controllers side by side, on the events that both take. The sender fills the larger
// window, or a tolerated difference would make one of them application-limited and grow from there.
class SideBySide final : private Controller, private Listener {
 public:
  SideBySide(Controller& subject, Controller& other, Tolerance tolerance)
      : subject_(subject), other_(other), tolerance_(tolerance), sender_(*this, *this) {}

  // Both end at the divergence.
  [[nodiscard]] std::optional<Divergence> run(const Schedule& schedule);
  [[nodiscard]] std::optional<Divergence> replay(const Trace& trace);

  // The latest run, with what the first controller showed.
  [[nodiscard]] const History& history() const { return history_; }

 private:
  const Observation<>& start(const Connection<>& connection) override;
  const Observation<>& on(const Event& event) override;
  [[nodiscard]] Features features() const override;
  bool on_event(const Event& event, const Observation<>& seen) override;
  [[nodiscard]] bool is_waiting() const override { return true; }
  const Observation<>& compare(const Observation<>& seen, Bytes other_cwnd);

  Controller& subject_;
  Controller& other_;
  Tolerance tolerance_;
  Sender sender_;
  History history_;
  Observation<> larger_;
  std::optional<Divergence> divergence_;
};

struct DiffSearch {
  std::int64_t runs = 0;
  // Minimized.
  std::optional<Schedule> parting;
};

// Tries RapidCheck's schedules until one parts the two.
[[nodiscard]] DiffSearch search_for_divergence(SideBySide& pair, const SearchOptions& options,
                                               bool may_use_hystart);

}  // namespace cubicheck
