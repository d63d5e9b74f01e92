#pragma once

#include <memory>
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
  // The next send is a path MTU probe.
  void on_probe(PacketNumber number) { probes_.insert(number); }
  void on_discard(PacketNumber number);

  void on_first_window(Bytes cwnd) { first_cwnd_ = cwnd; }
  void on_seed(std::int64_t seed) { connection_.seed = seed; }

  // Fills in the cause and, if it is kept, the trace, under the candidate that lasted longest.
  void finish(Diagnosis& diagnosis);

 private:
  struct Run {
    std::unique_ptr<Controller> controller;
    Follower follower;
    bool is_dropped = false;
  };

  void start();
  void release();
  void replay(const Event& event, Bytes cwnd);
  void drop_idle_readings();

  const PacketSizes& sizes_;
  bool keeps_trace_;
  Bytes first_cwnd_;
  // A packet that leaves the flight with no effect is replayed as never sent. So events are held
  // back during the handshake, which does not yet show the packet size either, and while a probe is
  // in flight.
  History held_;
  std::set<PacketNumber> probes_;
  std::set<PacketNumber> discarded_;
  bool has_stopped_ = false;

  Connection<> connection_;
  Flight flight_;
  std::vector<Candidate> candidates_;
  // Each reading of each candidate, in their order.
  std::vector<Run> runs_;
  std::vector<Follower*> agreeing_;
  std::size_t events_ = 0;
  History kept_;
};

}  // namespace cubicheck::diagnose
