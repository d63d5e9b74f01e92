#include "properties/parameters.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace cubicheck {
namespace {

using enum NamedParameter::IfAbsent;

template <auto member>
constexpr NamedParameter name_parameter(std::string_view name, double least, double most,
                                        NamedParameter::IfAbsent if_absent,
                                        std::string_view meaning,
                                        std::span<const std::string_view> words = {}) {
  using Value = std::remove_cvref_t<decltype(Parameters{}.*member)>;
  using Number = std::conditional_t<std::is_enum_v<Value>, int, Value>;
  using enum NamedParameter::Kind;
  constexpr NamedParameter::Kind if_number = std::is_integral_v<Value> ? integer : real;
  constexpr NamedParameter::Kind if_plain = std::is_same_v<Value, bool> ? boolean : if_number;
  return {name,
          std::is_enum_v<Value> ? word : if_plain,
          least,
          most,
          meaning,
          [](const Parameters& parameters) {
            return static_cast<double>(static_cast<Number>(parameters.*member));
          },
          [](Parameters& parameters, double value) {
            parameters.*member = static_cast<Value>(static_cast<Number>(value));
          },
          if_absent,
          words};
}

template <auto member>
constexpr NamedParameter name_bound(std::string_view name, double least, double most,
                                    std::string_view meaning,
                                    NamedParameter::IfAbsent if_absent = keeps_default) {
  NamedParameter bound = name_parameter<member>(name, least, most, if_absent, meaning);
  bound.is_about_rates = true;
  return bound;
}

template <auto member>
constexpr NamedParameter name_pacing(std::string_view name, double most, std::string_view meaning,
                                     std::span<const std::string_view> words = {}) {
  NamedParameter named = name_parameter<member>(name, 0, most, is_measured, meaning, words);
  named.is_about_pacing = true;
  return named;
}

constexpr std::array<std::string_view, 5> families{"", "cubic", "newreno", "rate", "other"};
constexpr std::array<std::string_view, 2> bases{"flight", "cwnd"};
constexpr std::array<std::string_view, 2> units_of_growth{"bytes", "acks"};
constexpr std::array<std::string_view, 4> pacing_rtts{"any_rtt", "smoothed_rtt", "min_rtt",
                                                      "latest_rtt"};

constexpr std::array all_parameters{
    name_parameter<&Parameters::family>(
        "family", 0, 4, keeps_default,
        "The algorithm. Naming it makes gross departures from the profile errors", families),
    name_parameter<&Parameters::rounds>("rounds", 1, max_rounds, keeps_default,
                                        "Rounds that the window may stay at its minimum"),
    name_parameter<&Parameters::minimum_packets>("minimum_packets", 1, 1000, keeps_default,
                                                 "The minimum window"),
    name_parameter<&Parameters::maximum_packets>("maximum_packets", 1, 1e9, keeps_default,
                                                 "The maximum window"),
    name_parameter<&Parameters::rounding_packets>(
        "rounding_packets", 0, 1000, keeps_default,
        "How much larger a longer pause may leave the window"),
    name_parameter<&Parameters::beta>("beta", 0.1, 0.95, keeps_default,
                                      "The share of the window that a loss leaves"),
    name_parameter<&Parameters::c>("c", 0.001, 1000, keeps_default, "The scale of the cubic curve"),
    name_parameter<&Parameters::fast_convergence>("fast_convergence", 0, 1, keeps_default,
                                                  "Whether fast convergence is expected"),
    name_parameter<&Parameters::reno>("reno", 0, 1, keeps_default,
                                      "Judge as NewReno rather than CUBIC"),
    name_parameter<&Parameters::maximum_bytes>("maximum_bytes", 0, 1e15, is_measured,
                                               "The maximum window in bytes, or 0 for none"),
    name_parameter<&Parameters::initial_packets>(
        "initial_packets", 0, 1000, keeps_default,
        "A fixed initial window in packets, or 0 if it takes the connection's"),
    name_parameter<&Parameters::initial_bytes>(
        "initial_bytes", 0, 1e7, keeps_default,
        "A fixed initial window in bytes, or 0 if it takes the connection's"),
    name_parameter<&Parameters::prr>(
        "prr", 0, 1, is_measured,
        "Whether it comes down to the reduced window only gradually, by cwnd or by can_send"),
    name_parameter<&Parameters::undo>("undo", 0, 1, is_measured,
                                      "Whether a reduction can be undone"),
    name_parameter<&Parameters::undo_waits_for_all>(
        "undo_waits_for_all", 0, 1, keeps_default,
        "Whether an undo waits for a late ACK of every packet that was lost, not just of one"),
    name_parameter<&Parameters::hystart>("hystart", 0, 1, is_measured,
                                         "Whether slow start can end without loss"),
    name_parameter<&Parameters::slow_start_limit>(
        "slow_start_limit", 1, 8, is_measured,
        "The most packets that one ACK adds in slow start, where 8 stands for that or more"),
    name_parameter<&Parameters::idle_restart>("idle_restart", 0, 1, is_measured,
                                              "Whether a pause can lower the window"),
    name_parameter<&Parameters::cut_from>("cut_from", 0, 1, is_measured,
                                          "What a reduction takes beta of", bases),
    name_parameter<&Parameters::growth_counts>("growth_counts", 0, 1, is_measured,
                                               "What earns growth in congestion avoidance",
                                               units_of_growth),
    name_parameter<&Parameters::acks_first>("acks_first", 0, 1, is_measured,
                                            "Whether a frame's ACKs are handled before its losses"),
    name_parameter<&Parameters::heeds_uncounted_loss>(
        "heeds_uncounted_loss", 0, 1, is_measured,
        "Whether losing a packet that is not in flight counts as congestion"),
    name_parameter<&Parameters::tick_us>("tick_us", 1, 1e6, is_measured,
                                         "The resolution of the clock, in microseconds"),
    name_pacing<&Parameters::paces>("paces", 1,
                                    "Whether it spreads its sends, by pacing_rate or by can_send"),
    name_pacing<&Parameters::paces_by>(
        "paces_by", 3, "The RTT by which the pacing rate divides the window at each ACK",
        pacing_rtts),
    name_pacing<&Parameters::pacing_gain>(
        "pacing_gain", 100, "Windows an RTT in congestion avoidance, or 0 for any from 1 to 2"),
    name_pacing<&Parameters::slow_start_pacing_gain>(
        "slow_start_pacing_gain", 100,
        "Windows an RTT in slow start, or 0 for any from pacing_gain to 3"),
    name_pacing<&Parameters::burst_packets>(
        "burst_packets", 1e6, "The pacer's largest burst, if over the initial window and 10"),
    name_bound<&Parameters::startup_rounds>(
        "startup_rounds", 1, 1000,
        "Rate-based: rounds to fill the link, beyond one for each doubling"),
    name_bound<&Parameters::probe_rounds>("probe_rounds", 1, 1000,
                                          "Rate-based: rounds before it probes for more bandwidth"),
    name_bound<&Parameters::probe_wait_us>(
        "probe_wait_us", 0, 60e6,
        "Rate-based: the shortest wait by the clock before ProbeBW_REFILL, or 0 for none"),
    name_bound<&Parameters::probe_gain>("probe_gain", 1, 10,
                                        "Rate-based: the pacing gain of ProbeBW_UP"),
    name_bound<&Parameters::doubling_rounds>(
        "doubling_rounds", 1, 1000, "Rate-based: rounds in which probing doubles the rate"),
    name_bound<&Parameters::probe_rtt_interval_us>(
        "probe_rtt_interval_us", 0, 60e6,
        "Rate-based: the most time between ProbeRTTs, or 0 for none"),
    name_bound<&Parameters::probe_rtt_interval_rtts>(
        "probe_rtt_interval_rtts", 0, 1e5,
        "Rate-based: the same in RTTs, on a path where that is longer"),
    name_bound<&Parameters::probe_rtt_share>(
        "probe_rtt_share", 0, 1, "Rate-based: ProbeRTT's window in BDPs, if over four packets"),
    name_bound<&Parameters::least_utilization>(
        "least_utilization", 0, 1, "Rate-based: the share of a steady link that it uses"),
    name_bound<&Parameters::most_queue>("most_queue", 0, 100,
                                        "Rate-based: the mean queue on a steady path, in pipes"),
    name_bound<&Parameters::most_loss>("most_loss", 0, 1,
                                       "Rate-based: the share that it loses on a steady path"),
    name_bound<&Parameters::ack_hold_rtts>(
        "ack_hold_rtts", 0, 1000,
        "Rate-based: how long ACKs may be held, in RTTs, without slowing it"),
    name_bound<&Parameters::heeds_loss>("heeds_loss", 0, 1,
                                        "Rate-based: whether loss slows ProbeBW_CRUISE"),
    name_bound<&Parameters::follows_link>(
        "follows_link", 0, 1, "Whether the probes found it to be rate-based", cannot_be_declared),
    name_bound<&Parameters::hides_probes>(
        "hides_probes", 0, 1, "Whether it shows ProbeBW as one phase, without its parts",
        cannot_be_declared),
    name_parameter<&Parameters::floor_packets>("floor_packets", 0, 1000, cannot_be_declared,
                                               "The lowest window that loss leads to"),
    name_parameter<&Parameters::keeps_maximum>("keeps_maximum", 0, 1, cannot_be_declared,
                                               "Whether slow start stops at some maximum"),
    name_parameter<&Parameters::undoes_blindly>("undoes_blindly", 0, 1, cannot_be_declared,
                                                "Whether it undoes a reduction without evidence"),
    name_parameter<&Parameters::cuts_at_once>(
        "cuts_at_once", 0, 1, cannot_be_declared,
        "Whether it cuts the window at once, and applies PRR through can_send"),
    name_parameter<&Parameters::counts_short_pauses>(
        "counts_short_pauses", 0, 1, cannot_be_declared,
        "Whether pauses under a second stay on the curve, though long ones do not"),
    name_parameter<&Parameters::fits_family>(
        "fits_family", 0, 1, cannot_be_declared,
        "Whether the family is named, or the probes found the one that is judged"),
    name_parameter<&Parameters::is_measured>("is_measured", 0, 1, cannot_be_declared,
                                             "Whether there was no profile"),
    name_parameter<&Parameters::is_unknown>("is_unknown", 0, 1, cannot_be_declared,
                                            "Whether the probes ran out of time"),
    name_parameter<&Parameters::declares_hystart>("declares_hystart", 0, 1, cannot_be_declared,
                                                  "Whether the profile says hystart = true"),
    name_parameter<&Parameters::declares_prr>("declares_prr", 0, 1, cannot_be_declared,
                                              "Whether the profile says prr = true"),
    name_parameter<&Parameters::declares_undo>("declares_undo", 0, 1, cannot_be_declared,
                                               "Whether the profile says undo = true"),
    name_parameter<&Parameters::names_times>("names_times", 0, 1, cannot_be_declared,
                                             "Whether the profile has never_future"),
};

}  // namespace

std::string NamedParameter::spelled(double value) const {
  switch (kind) {
    case Kind::boolean:
      return value != 0 ? "true" : "false";
    case Kind::word:
      return fmt::format("\"{}\"", words[static_cast<std::size_t>(value)]);
    case Kind::integer:
      return fmt::format("{:.0f}", value);
    case Kind::real:
      break;
  }
  return fmt::format("{}", value);
}

std::span<const NamedParameter> named_parameters() { return all_parameters; }

std::map<std::string, double> to_named(const Parameters& parameters) {
  std::map<std::string, double> named;
  for (const NamedParameter& entry : all_parameters) {
    if ((!entry.is_about_rates || parameters.is_rate_based()) &&
        (!entry.is_about_pacing || parameters.paces)) {
      named[std::string{entry.name}] = entry.get(parameters);
    }
  }
  return named;
}

Parameters from_named(const std::map<std::string, double>& named, Parameters base) {
  for (const NamedParameter& entry : all_parameters) {
    const auto found = named.find(std::string{entry.name});
    if (found == named.end()) {
      continue;
    }
    const double value = found->second;
    const bool is_whole = entry.kind != NamedParameter::Kind::real;
    if (std::isnan(value) || value < entry.least || value > entry.most ||
        (is_whole && value != std::floor(value))) {
      throw std::out_of_range{fmt::format("\"{}\" must be {}from {} to {}", entry.name,
                                          is_whole ? "a whole number " : "", entry.least,
                                          entry.most)};
    }
    entry.set(base, value);
  }
  return base;
}

}  // namespace cubicheck
