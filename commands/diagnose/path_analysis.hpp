#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/diagnose/bbr_signs.hpp"
#include "commands/diagnose/conclusion.hpp"
#include "commands/diagnose/diagnose.hpp"
#include "commands/diagnose/log_judge.hpp"
#include "commands/diagnose/logged_rtt.hpp"
#include "commands/diagnose/packet_sizes.hpp"
#include "commands/diagnose/rebuilder.hpp"
#include "commands/diagnose/rounds.hpp"
#include "commands/diagnose/rule_replay.hpp"

namespace cubicheck::diagnose {

// Follows one congestion window through a log of any length, in bounded memory.
class PathAnalysis final : private Rebuilder::Output {
 public:
  PathAnalysis(qlog::PathId id, const DiagnoseOptions& options);

  // `now` is the record's time, but never decreases.
  void observe(Time now, const qlog::Record& record);
  // For ACKs, which may have come by another path.
  void acknowledge(Time now, const qlog::Record& record);
  void on_flow_blocked() { rounds_.on_flow_blocked(); }

  [[nodiscard]] Diagnosis finish(Time now, Time closed_at,
                                 const std::optional<StoppedStream>& stopped_stream);

 private:
  void on_event(const Event& event, Bytes cwnd) override;
  void on_discard(PacketNumber number) override { rule_replay_.on_discard(number); }
  void on_probe(PacketNumber number) override { rule_replay_.on_probe(number); }

  void on_send(Time now, const qlog::Record& packet);
  void on_loss(Time now, const qlog::Record& record);
  void on_metrics(Time now, const qlog::Metrics& metrics);
  void on_flight(Time now, Bytes logged);
  void on_window(Time now, Bytes cwnd);
  void on_state(Time now, const qlog::Record& record);
  void on_logged_congestion(Time now, Congestion::Sign sign);
  void on_congestion(Congestion congestion);
  void on_sign_of_delivery(Time now, Bytes bytes);
  void on_delivery(Time now, Bytes bytes, bool ends_round);
  [[nodiscard]] Bytes bytes_in_flight() const;
  [[nodiscard]] Rounds::Use use_of(Bytes in_flight) const;
  [[nodiscard]] Time rtt() const;
  void plot(Time now);

  bool keeps_plot_;
  Diagnosis diagnosis_;
  PacketSizes sizes_;
  Rebuilder rebuilder_;
  LoggedRtt logged_rtt_;
  BbrSigns bbr_;
  Rounds rounds_;
  LogJudge judge_;
  RuleReplay rule_replay_;

  // The latest of each metric.
  qlog::Metrics logged_;
  std::string state_;
  std::int64_t ecn_ce_ = 0;
  bool shows_frames_ = false;
  Traffic sent_;
  Traffic received_;
  Bytes sent_since_logged_flight_;
  // The first packet sent in this round, whose ACK ends it.
  std::optional<PacketNumber> round_marker_;
  // For a log without ACK ranges.
  Bytes sent_in_round_;
  Bytes peak_in_round_;
  // The latest ACK, or the send that ended a time with nothing in flight.
  Time waiting_since_;
  bool was_answered_ = false;
  bool has_unplotted_loss_ = false;
  bool was_in_recovery_ = false;
};

}  // namespace cubicheck::diagnose
