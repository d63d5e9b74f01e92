#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "formats/qlog/record.hpp"
#include "network/flight.hpp"

namespace cubicheck::diagnose {

// Turns one path's log into the events that its congestion controller saw.
//
// Stacks log an ACK, the losses that it reveals and the new metrics in any order, so these gather
// in a step, which is passed on when the next one begins.
class Rebuilder {
 public:
  class Output {
   public:
    Output() = default;
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    virtual ~Output() = default;

    // `cwnd` is the logged window after the event, or 0 if the log does not show it.
    virtual void on_event(const Event& event, Bytes cwnd) = 0;
    // The packet has left the flight, neither acknowledged nor lost.
    virtual void on_discard(PacketNumber number) = 0;
  };

  explicit Rebuilder(Output& output) : output_(output) {}

  // `now` never decreases.
  void on_send(Time now, const qlog::Record& packet, bool is_blocked);
  void on_ack(Time now, const qlog::Record& packet, qlog::PathId path);
  void on_loss(Time now, const qlog::Record& packet);
  void on_metrics(Time now, const qlog::Metrics& metrics);
  // Passes on whatever is due by `now`.
  void catch_up(Time now);

  // Whether any ACK has named a packet that the log shows as sent.
  [[nodiscard]] bool has_acks() const { return has_acks_; }
  [[nodiscard]] Bytes bytes_in_flight() const { return bytes_; }
  // From sends to their ACKs, so with the peer's delay in it.
  [[nodiscard]] Time smoothed_rtt() const { return smoothed_rtt_; }
  [[nodiscard]] std::int64_t losses_inferred() const { return losses_inferred_; }

 private:
  // By the log's packet numbers. The trace's numbers differ, as they rise across all spaces.
  struct PacketSpace {
    std::map<PacketNumber, Packet> in_flight;
    PacketNumber largest_acked = -1;
  };
  using Entry = std::map<PacketNumber, Packet>::iterator;

  struct Step {
    Time now;
    std::vector<PacketNumber> acked;
    std::vector<PacketNumber> lost;
    bool awaits_ack = false;
    bool has_metrics = false;

    [[nodiscard]] bool is_empty() const { return acked.empty() && lost.empty(); }
  };

  [[nodiscard]] PacketSpace& space(qlog::Space name);
  Entry take(PacketSpace& from, Entry entry, std::vector<PacketNumber>& into);
  void declare_lost(Time now, PacketSpace& from, Entry entry);
  void sample_rtt(Time rtt);
  [[nodiscard]] Time deadline(const PacketSpace& from, Entry entry) const;
  void infer_from_flight(Time now, Bytes logged);
  void infer_from_thresholds(Time now);
  void discard(PacketSpace& from, std::size_t keep);
  [[nodiscard]] Time min_rtt() const;
  void close_step();

  Output& output_;
  Flight flight_;
  std::array<PacketSpace, 3> spaces_;
  Step step_;
  // Unlike `flight_`, this is without the open step's packets.
  Bytes bytes_;
  Bytes cwnd_;
  PacketNumber next_number_ = 0;
  Time last_event_;
  Time latest_rtt_;
  Time smoothed_rtt_;
  Time min_rtt_ = max_time;
  Time logged_min_rtt_;
  bool has_acks_ = false;
  bool names_losses_ = false;
  bool logs_flight_ = false;
  std::int64_t losses_inferred_ = 0;
};

}  // namespace cubicheck::diagnose
