#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace cubicheck {

enum class Family : std::uint8_t { unnamed, cubic, newreno, rate, other };
// What a reduction takes beta of. RFC 9438 §4.6 allows both.
enum class CutFrom : std::uint8_t { flight, cwnd };
// What earns growth in congestion avoidance. RFC 9438 §4.4 is worded for each ACK.
enum class GrowthCounts : std::uint8_t { bytes, acks };
// The RTT by which a pacer divides the window. RFC 9002 §7.7 has the smoothed one.
enum class PacesBy : std::uint8_t { any_rtt, smoothed_rtt, min_rtt, latest_rtt };

// A controller's design, which every run is held to. The defaults describe RFC 9438 CUBIC.
struct Parameters {
  // How long the window may stay at its minimum.
  std::int64_t rounds = 8;
  // RFC 9002 §7.2.
  std::int64_t minimum_packets = 2;
  // No growth is owed from here on.
  std::int64_t maximum_packets = 1'000'000'000;
  // How much larger rounding may leave the window in the second run of a two-run property.
  std::int64_t rounding_packets = 1;
  // RFC 9438 §4.6, §5.1 and §4.7.
  double beta = 0.7;
  double c = 0.4;
  bool fast_convergence = true;
  // NewReno (RFC 9002 §7.3) rather than CUBIC.
  bool reno = false;

  // `named_parameters` says what each of the rest means.
  Family family = Family::unnamed;
  bool prr = false;
  bool undo = false;
  bool hystart = false;
  bool idle_restart = false;
  CutFrom cut_from = CutFrom::flight;
  GrowthCounts growth_counts = GrowthCounts::bytes;
  bool acks_first = false;
  std::int64_t tick_us = 1;
  std::int64_t maximum_bytes = 0;
  std::int64_t initial_packets = 0;
  std::int64_t initial_bytes = 0;
  bool heeds_uncounted_loss = false;
  bool undo_waits_for_all = false;
  // RFC 9406 §4.3's L, for a sender that does not pace.
  std::int64_t slow_start_limit = 8;

  // Only the probes set these.
  std::int64_t floor_packets = 0;
  bool keeps_maximum = false;
  bool undoes_blindly = false;
  bool cuts_at_once = false;
  bool counts_short_pauses = false;
  bool fits_family = true;
  bool is_measured = false;
  bool is_unknown = false;

  // These follow from what a profile says.
  bool declares_hystart = false;
  bool declares_prr = false;
  bool declares_undo = false;
  bool names_times = false;

  // The bounds of a rate-based design. The defaults are loose enough for BBR's versions 1 to 3.
  std::int64_t startup_rounds = 16;
  std::int64_t probe_rounds = 130;
  std::int64_t doubling_rounds = 50;
  std::int64_t probe_rtt_interval_us = 10'000'000;
  double probe_rtt_share = 0.75;
  double least_utilization = 0.65;
  double most_queue = 3;
  double most_loss = 0.25;
  double ack_hold_rtts = 0.5;
  bool heeds_loss = false;
  // Only the probes set this.
  bool follows_link = false;
  std::int64_t probe_rtt_interval_rtts = 0;
  // draft-ietf-ccwg-bbr §5.3.3.8 and §5.6.1.
  std::int64_t probe_wait_us = 2'000'000;
  double probe_gain = 1.25;
  // Only the probes set this.
  bool hides_probes = false;

  // The pacer of a loss-based design.
  bool paces = false;
  PacesBy paces_by = PacesBy::any_rtt;
  double pacing_gain = 0;
  double slow_start_pacing_gain = 0;
  std::int64_t burst_packets = 0;

  // The most time between ProbeRTTs on a path with this RTT, or 0 if there are none.
  [[nodiscard]] constexpr Time probe_rtt_interval(Time rtt) const {
    const Time counted = rtt * probe_rtt_interval_rtts;
    return counted.value > probe_rtt_interval_us ? counted : Time{probe_rtt_interval_us};
  }

  [[nodiscard]] constexpr bool is_rate_based() const {
    return family != Family::unnamed ? family == Family::rate : follows_link;
  }

  // Packets of growth a round, at the least: RFC 9438 §4.3.
  [[nodiscard]] constexpr double alpha() const { return reno ? 1 : 3 * (1 - beta) / (1 + beta); }
  // RFC 9002 §7.3.2 and RFC 9438 §4.6.
  [[nodiscard]] constexpr double rfc_beta() const { return reno ? 0.5 : 0.7; }
  // Whether the profile names an algorithm that we know.
  [[nodiscard]] constexpr bool names_family() const {
    return family != Family::unnamed && family != Family::other;
  }
  // Whether the window itself follows the flight down in recovery. A stack may instead cut it at
  // once, and apply PRR through `can_send`.
  [[nodiscard]] constexpr bool cuts_gradually() const { return prr && !cuts_at_once; }

  // The window that it starts with whatever the connection asks for, or 0 if it is not fixed.
  [[nodiscard]] constexpr Bytes fixed_initial_window(Bytes mss) const {
    return initial_bytes > 0 ? Bytes{initial_bytes} : mss * initial_packets;
  }

  // The window at which a controller is at its minimum.
  [[nodiscard]] constexpr std::int64_t lowest_packets() const {
    return floor_packets > minimum_packets ? floor_packets : minimum_packets;
  }
  // Stacks ship floors of up to four packets, so no error rests on a lower one.
  [[nodiscard]] constexpr std::int64_t highest_floor_packets() const {
    return lowest_packets() > 4 ? lowest_packets() : 4;
  }

  [[nodiscard]] constexpr bool has_maximum() const {
    return maximum_bytes > 0 || maximum_packets < Parameters{}.maximum_packets;
  }
  [[nodiscard]] constexpr Bytes maximum(Bytes mss) const {
    const Bytes packets = mss * maximum_packets;
    return maximum_bytes > 0 && maximum_bytes < packets.value ? Bytes{maximum_bytes} : packets;
  }

  // The most by which the controller's clock can misread an instant.
  [[nodiscard]] constexpr std::int64_t clock_error_us() const { return tick_us - 1; }

  // How much of a pause may stay on the curve, if no packet has waited longer than `wait`. A pause
  // that short could be the wait for an ACK. Some designs notice a pause only once it outlasts a
  // retransmission timeout: a second, or an RTT and four times its variation (RFC 6298 §2).
  [[nodiscard]] constexpr Time unnoticed_pause(Time wait) const {
    return counts_short_pauses || idle_restart ? 1_s + wait * 5 : wait;
  }
};

inline constexpr std::int64_t max_rounds = 10'000;
// The probes look for a maximum window up to here. A higher one may be undeclared and unknown.
inline constexpr std::int64_t probed_packets = 1'000;

// A parameter as files and listings name it.
struct NamedParameter {
  enum class Kind : std::uint8_t { integer, real, boolean, word };
  // What becomes of a parameter that a profile leaves out.
  enum class IfAbsent : std::uint8_t { keeps_default, is_measured, cannot_be_declared };

  std::string_view name;
  Kind kind;
  double least;
  double most;
  std::string_view meaning;
  double (*get)(const Parameters&);
  void (*set)(Parameters&, double);
  IfAbsent if_absent = IfAbsent::keeps_default;
  // Of a word: the spelling of each value from 0 on.
  std::span<const std::string_view> words;
  // Only a rate-based design has it.
  bool is_about_rates = false;
  // Only a loss-based design that paces has it.
  bool is_about_pacing = false;

  // As TOML and JSON write it.
  [[nodiscard]] std::string spelled(double value) const;
};

[[nodiscard]] std::span<const NamedParameter> named_parameters();

// Parameters as a counterexample's header stores them, and those values applied over `base`.
// Unknown names are ignored, and a value out of range throws std::out_of_range.
[[nodiscard]] std::map<std::string, double> to_named(const Parameters& parameters);
[[nodiscard]] Parameters from_named(const std::map<std::string, double>& named,
                                    Parameters base = {});

}  // namespace cubicheck
