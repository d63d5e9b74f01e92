#include "commands/diagnose/conclusion.hpp"

#include <fmt/core.h>

#include "properties/words.hpp"

namespace cubicheck::diagnose {
namespace {

using Conclusion = std::pair<Condition, std::string>;

std::string as_rate(double bytes_per_second) {
  return fmt::format("{:.2f} Mbit/s", bytes_per_second * 8 / 1e6);
}

std::string_view how_it_ended(LoggedStall::End end) {
  switch (end) {
    case LoggedStall::End::growth:
      return "it grew";
    case LoggedStall::End::loss:
      return "the next loss";
    case LoggedStall::End::unused:
      return "the sender stopped filling it";
    case LoggedStall::End::log:
      break;
  }
  return "the log ends";
}

std::string stall_summary(const LoggedStall& stall, std::int64_t stalls) {
  std::string text = stall.last_loss ? fmt::format("Loss stopped at {}", roughly(*stall.last_loss))
                                     : std::string{"No loss is logged"};
  text += fmt::format(
      ", yet the window stayed at {} bytes or less for {}, over {} with the window full, until {}.",
      stall.cwnd.value, roughly(stall.duration()), counted(stall.rounds, "round"),
      how_it_ended(stall.end));
  if (stall.flip_period) {
    text +=
        fmt::format(" The state flipped {} times: there and back every {}, against an RTT of {}.",
                    stall.state_flips, roughly(*stall.flip_period), roughly(stall.rtt));
  } else {
    text += fmt::format(" The RTT was {}, and the logged state does not flip back and forth.",
                        roughly(stall.rtt));
  }
  text += fmt::format(
      " It delivered {}, where its largest window, {} bytes, allows {}: {:.2f} MB forgone.",
      as_rate(stall.bytes_per_second()), stall.best_cwnd.value,
      as_rate(stall.best_bytes_per_second()), stall.bytes_forgone() / 1e6);
  return stalls > 1 ? fmt::format("{} This is the longest of {} stalls.", text, stalls) : text;
}

// Nothing if the sender mostly filled its window.
std::optional<Conclusion> why_unfilled(const Rounds& rounds) {
  const bool is_recent = rounds.last_congestion() && rounds.since_congestion().all >= stall_rounds;
  const RoundTally& tally = is_recent ? rounds.since_congestion() : rounds.whole();
  if (tally.unfilled * 2 <= tally.all) {
    return {};
  }
  const std::string unused =
      fmt::format("The sender left its window unfilled in {} of {}{}", tally.unfilled,
                  counted(tally.all, "round"), is_recent ? " since the last loss" : "");
  // A stack says that it is blocked only once for each limit, which may last for several rounds.
  if (tally.flow_blocked * 4 >= tally.unfilled) {
    return Conclusion{
        Condition::flow_control_limited,
        fmt::format("{}, and in {} of those it reached the peer's flow control limit.", unused,
                    tally.flow_blocked)};
  }
  return Conclusion{Condition::application_limited,
                    unused + ": it had too little to send, so the window had no reason to grow."};
}

Conclusion without_stall(const PathEnding& ending, const Rounds& rounds, bool is_receiver) {
  const std::string side = fmt::format(
      "This is the receiving side, with {} bytes in and {} out: diagnose the sender's log.",
      ending.bytes_received.value, ending.bytes_sent.value);
  if (!ending.cwnd) {
    return {Condition::unknown,
            "The log has no congestion metrics, so the window cannot be judged." +
                (is_receiver ? ' ' + side : "")};
  }
  if (is_receiver) {
    return {Condition::receiving, side};
  }
  if (ending.rtt > Time{} && ending.unanswered_for > ending.rtt * stall_rounds + 100_ms &&
      rounds.whole().all > 0 && ending.shows_flight) {
    return {Condition::losing, fmt::format("Nothing was acknowledged in the last {} of the log.",
                                           roughly(ending.unanswered_for))};
  }
  if (rounds.was_ever_small() && (!ending.shows_flight || ending.rtt == Time{})) {
    return {Condition::unknown,
            fmt::format("The window fell to {} packets or fewer, but the log shows no {}, so a "
                        "stall cannot be told from a sender with little to send.",
                        stall_packets, ending.shows_flight ? "RTT" : "ACKs or bytes in flight")};
  }
  if (std::optional<Conclusion> unfilled =
          ending.shows_flight ? why_unfilled(rounds) : std::nullopt) {
    return *unfilled;
  }
  if (rounds.is_small() && rounds.last_congestion() &&
      rounds.since_congestion().all < stall_rounds) {
    return {
        Condition::losing,
        fmt::format("The window ends at {} bytes, but the last loss was at {}, only {} earlier.",
                    ending.cwnd->value, roughly(*rounds.last_congestion()),
                    counted(rounds.since_congestion().all, "round"))};
  }
  return {Condition::window_limited,
          fmt::format("The window did not stall, and ends at {} bytes.", ending.cwnd->value)};
}

// A boundary in the future can hold any window, not only a small one. Reno and CUBIC add a packet
// every other round at least, unless the window has reached a limit that the stack was given.
void warn_if_frozen(const Plateau& plateau, Diagnosis& diagnosis) {
  if (plateau.rounds >= stall_rounds && plateau.cwnd < diagnosis.max_cwnd.value_or(Bytes{})) {
    diagnosis.findings.push_back(
        {"frozen-window", Severity::warning, plateau.from,
         fmt::format(
             "The window stayed at {} bytes for {}, over {} with the window full and no loss.",
             plateau.cwnd.value, roughly(plateau.until - plateau.from),
             counted(plateau.rounds, "round"))});
  }
}

}  // namespace

void conclude(const PathEnding& ending, const Rounds& rounds, Diagnosis& diagnosis) {
  // A handshake alone can bring in a few packets more than it sends.
  diagnosis.is_receiver = ending.bytes_received > ending.bytes_sent * 4 + 4'800_bytes;
  diagnosis.stall = rounds.longest_stall();
  if (!diagnosis.stall) {
    std::tie(diagnosis.condition, diagnosis.summary) =
        without_stall(ending, rounds, diagnosis.is_receiver);
    warn_if_frozen(rounds.longest_plateau(), diagnosis);
    return;
  }
  diagnosis.stall->best_cwnd = diagnosis.max_cwnd.value_or(Bytes{});
  diagnosis.condition = Condition::stalled;
  diagnosis.summary = stall_summary(*diagnosis.stall, rounds.stalls());
  for (LogFinding& finding : diagnosis.findings) {
    finding.severity = Severity::error;
  }
  diagnosis.findings.insert(diagnosis.findings.begin(),
                            {"stall", Severity::error, diagnosis.stall->from, diagnosis.summary});
}

std::string roughly(Time time) {
  const std::int64_t grain = time >= 1_s ? 1'000 : (time >= 1_ms ? 100 : 1);
  return to_string(Time{(time.value + grain / 2) / grain * grain});
}

}  // namespace cubicheck::diagnose
