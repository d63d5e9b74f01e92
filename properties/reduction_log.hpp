#pragma once

#include <vector>

#include "properties/parameters.hpp"
#include "properties/transition.hpp"

namespace cubicheck {

// What the tracker knew just before a reduction, and so what an undo may bring back.
struct Prior {
  // The most that each can have been.
  double threshold = 0;
  double w_max = 0;
  double slow_start_until = 0;
  Time epoch_since;
};

// The latest reductions of a path, each with the packets whose loss it answered. A late ACK of one
// of those is the evidence that RFC 9438 §4.9 asks of an undo.
class ReductionLog {
 public:
  // For every event but a send.
  void observe(const Parameters& design, const Event& event, const Transition<>& transition,
               const Prior& prior);

  [[nodiscard]] bool has_evidence() const { return !all_.empty() && all_.back().has_evidence; }
  // The largest window before any of the latest reductions that all have evidence against them.
  [[nodiscard]] Bytes peak() const;
  // The same, of the rest of the state.
  [[nodiscard]] Prior prior() const;

  // Whether the latest reduction is one that every reading of RFC 9438 §4.9.2 takes back alike: it
  // answered only losses, and each of those packets has now been acknowledged.
  [[nodiscard]] bool is_plainly_spurious() const {
    return has_evidence() && all_.back().is_plain && all_.back().lost.empty();
  }
  // Whether the latest reduction surely answered the loss of a packet that is still missing.
  [[nodiscard]] bool misses_a_packet() const {
    return !all_.empty() && all_.back().is_plain && !all_.back().lost.empty();
  }
  // These are about the latest reduction, of which there must be one.
  [[nodiscard]] Time time() const { return all_.back().at; }
  [[nodiscard]] const Observation<>& seen_before() const { return all_.back().seen; }
  // When the last reduction before it came that still has a packet missing.
  [[nodiscard]] Time last_real_loss() const;

 private:
  struct Entry {
    Time at = Time{} - max_time;
    Observation<> seen;
    Bytes peak;
    Prior prior;
    bool has_evidence = false;
    bool is_plain = false;
    // Those that have not been acknowledged since.
    std::vector<PacketNumber> lost;
  };

  void note_congestion(const Parameters& design, const Event& event, const Transition<>& transition,
                       const Prior& prior);
  void note_evidence(const Event& event);
  void note_new_size(const Transition<>& transition);

  std::vector<Entry> all_;
  // The frame that is under way.
  Entry frame_;
  bool is_fresh_ = false;
  bool is_in_frame_ = false;
};

}  // namespace cubicheck
