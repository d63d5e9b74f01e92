#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "commands/diagnose/diagnosis.hpp"
#include "commands/diagnose/packet_sizes.hpp"
#include "network/flight.hpp"

namespace cubicheck::diagnose {

// Replays a rebuilt connection under every idle rule and under Reno, as it streams by, and notes
// where each first departs from the logged window.
class RuleReplay {
 public:
  RuleReplay(const PacketSizes& sizes, bool keeps_trace)
      : sizes_(sizes), keeps_trace_(keeps_trace) {}

  // `cwnd` is the logged window after the event, or 0.
  void on_event(const Event& event, Bytes cwnd);
  void on_discard(PacketNumber number);

  void on_first_window(Bytes cwnd) { first_cwnd_ = cwnd; }

  // Fills in the cause and, if it is kept, the trace, under the candidate that lasted longest.
  void finish(Diagnosis& diagnosis);

 private:
  struct Run {
    Candidate candidate;
    std::unique_ptr<Controller> controller;
  };

  void start();
  void replay(const Event& event, Bytes cwnd);

  const PacketSizes& sizes_;
  bool keeps_trace_;
  Bytes first_cwnd_;
  // The handshake is held back: it does not yet show the packet size, or which of its packets will
  // be discarded, for which a trace has no event.
  History held_;
  std::set<PacketNumber> discarded_;
  bool has_started_ = false;
  bool has_stopped_ = false;

  Connection<> connection_;
  Flight flight_;
  std::vector<Run> runs_;
  std::size_t still_agreeing_ = 0;
  std::size_t events_ = 0;
  History kept_;
};

}  // namespace cubicheck::diagnose
