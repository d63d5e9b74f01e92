#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "commands/diagnose/diagnosis.hpp"

namespace cubicheck::diagnose {

// How many round trips ended in each way.
struct RoundTally {
  std::int64_t all = 0;
  // With room left in the window.
  std::int64_t unfilled = 0;
  // Of those, at the peer's flow control limit.
  std::int64_t flow_blocked = 0;
};

// Rounds in a row in which a full window above the stall's size neither grew nor met a loss.
struct Plateau {
  Time from;
  Time until;
  Bytes cwnd;
  std::int64_t rounds = 0;
};

// Cuts a path's life into round trips, notes what limited each, and finds the longest stall.
class Rounds {
 public:
  // How much of the window the sender has used.
  enum class Use : std::uint8_t { little, much, nearly_all, all };

  // `is_small` says whether it is of `stall_packets` at most.
  void on_window(Bytes cwnd, bool is_small);
  void on_congestion(Congestion congestion);
  void on_state_change(Time now);
  // BBR keeps a window of four packets on purpose, which may show only afterwards.
  void set_deliberately_small(bool is_deliberate) { is_deliberately_small_ = is_deliberate; }
  void excuse_stretch() { stretch_.reset(); }
  void on_use(Use use) { use_ = use; }
  void on_flow_blocked() { round_.is_flow_blocked = true; }
  // `ends_round` if the newest of these bytes was sent after `start()`.
  void on_delivery(Time now, Bytes bytes, Time rtt, bool ends_round);
  void finish() { end_stretch(LoggedStall::End::log); }

  [[nodiscard]] Time start() const { return round_.start; }
  [[nodiscard]] bool is_held_small() const { return is_small_ && !is_deliberately_small_; }
  [[nodiscard]] bool was_ever_small() const { return was_ever_small_; }
  [[nodiscard]] const RoundTally& whole() const { return whole_; }
  [[nodiscard]] const RoundTally& since_congestion() const { return calm_; }
  [[nodiscard]] const std::optional<Congestion>& last_congestion() const {
    return last_congestion_;
  }
  [[nodiscard]] const std::optional<LoggedStall>& longest_stall() const { return longest_; }
  // One that is still going on counts too.
  [[nodiscard]] const std::optional<LoggedStall>& longest_stall_so_far() const {
    return is_longest_stall() ? stretch_ : longest_;
  }
  [[nodiscard]] std::int64_t stalls() const { return stalls_; }

  [[nodiscard]] const Plateau& longest_plateau() const { return longest_plateau_; }

 private:
  struct Round {
    Time start;
    // The most and the least that any of its ACKs found.
    Use use = Use::little;
    Use least_use = Use::all;
    bool is_flow_blocked = false;
    Bytes delivered;
    std::int64_t state_flips = 0;
  };

  [[nodiscard]] bool is_filled() const;
  // Of the stretch.
  [[nodiscard]] bool is_stall() const;
  [[nodiscard]] bool is_longest_stall() const;
  void count_in(RoundTally& tally) const;
  [[nodiscard]] std::optional<Time> flip_period(const LoggedStall& stall) const;
  void extend_plateau(Time now);
  void extend_stretch(Time now, Time rtt);
  void end_stretch(LoggedStall::End end);

  Round round_;
  Use use_ = Use::little;
  Bytes cwnd_;
  bool is_small_ = false;
  bool was_ever_small_ = false;
  bool is_deliberately_small_ = false;
  std::optional<Congestion> last_congestion_;
  std::deque<Time> latest_flips_;
  RoundTally whole_;
  RoundTally calm_;

  // Rounds with a small, full window and no loss, which become a stall if they go on.
  std::optional<LoggedStall> stretch_;
  // The unfilled rounds since its last one, and what they carried.
  std::int64_t gap_rounds_ = 0;
  Round gap_;
  std::optional<LoggedStall> longest_;
  std::int64_t stalls_ = 0;

  Plateau plateau_;
  Plateau longest_plateau_;
};

}  // namespace cubicheck::diagnose
