#include "commands/diagnose/conclusion.hpp"

#include <fmt/core.h>

#include "properties/words.hpp"

namespace cubicheck::diagnose {
namespace {

using Conclusion = std::pair<Condition, std::string>;

std::string as_rate(double bytes_per_second) {
  return fmt::format("{:.2f} Mbit/s", bytes_per_second * 8 / 1e6);
}

std::string_view noun_of(Congestion::Sign sign) {
  switch (sign) {
    case Congestion::Sign::loss:
      return "loss";
    case Congestion::Sign::mark:
      return "ECN mark";
    case Congestion::Sign::cut:
      break;
  }
  return "cut of the window";
}

std::string_view how_it_ended(LoggedStall::End end) {
  switch (end) {
    case LoggedStall::End::growth:
      return "it grew";
    case LoggedStall::End::congestion:
      return "the next loss, mark or cut";
    case LoggedStall::End::unused:
      return "the sender stopped filling it";
    case LoggedStall::End::intended:
      return "BBR had a reason to keep it so";
    case LoggedStall::End::log:
      break;
  }
  return "the log ends";
}

std::string before_stall(const LoggedStall& stall, const Rounds& rounds) {
  const std::optional<Congestion>& last = stall.last_congestion;
  if (!last) {
    return "No congestion came first";
  }
  const bool is_logs_last = rounds.last_congestion().value().at == last->at;
  return last->sign == Congestion::Sign::loss && is_logs_last
             ? fmt::format("Loss stopped at {}", roughly(last->at))
             : fmt::format("A calm followed the {} at {}", noun_of(last->sign), roughly(last->at));
}

std::string stall_summary(const LoggedStall& stall, const Rounds& rounds,
                          const PathEnding& ending) {
  const bool is_level = stall.rounds_at_least == stall.rounds;
  std::string text = fmt::format(
      "{}, yet the window stayed at {} for {}, over {} with the window full{}, until {}.",
      before_stall(stall, rounds),
      is_level ? fmt::format("{} bytes", stall.least_cwnd.value)
               : fmt::format("{} packets or fewer", stall_packets),
      roughly(stall.duration()), counted(stall.rounds, "round"),
      is_level
          ? ""
          : fmt::format(" ({} of them at {} bytes)", stall.rounds_at_least, stall.least_cwnd.value),
      how_it_ended(stall.end));
  if (stall.flip_period) {
    text +=
        fmt::format(" The state flipped {} times: there and back every {}, against an RTT of {}.",
                    stall.state_flips, roughly(*stall.flip_period), roughly(stall.rtt));
  } else {
    text += fmt::format(" The RTT was {}.", roughly(stall.rtt));
  }
  if (stall.best_cwnd > stall.cwnd) {
    text += fmt::format(
        " It delivered {}, where its largest window, {} bytes, allows {}: {:.2f} MB forgone.",
        as_rate(stall.bytes_per_second()), stall.best_cwnd.value,
        as_rate(stall.best_bytes_per_second()), stall.bytes_forgone() / 1e6);
  }
  if (rounds.stalls() > 1) {
    text += fmt::format(" This is the longest of {} stalls.", rounds.stalls());
  }
  return ending.shows_frames ? text : text + " The log has no frames, so ECN marks would not show.";
}

// Three probe timeouts, whatever the RTT's variation (RFC 9002 §7.6.1), and the second that a new
// connection waits for its first answer.
std::optional<LogFinding> silence(const PathEnding& ending) {
  if (!ending.shows_flight || !ending.unanswered_since ||
      ending.at - *ending.unanswered_since < std::max(ending.rtt * 9, 1_s)) {
    return {};
  }
  const std::string length = roughly(ending.at - *ending.unanswered_since);
  return LogFinding{
      name_of(Condition::peer_silent), Severity::warning, *ending.unanswered_since,
      ending.was_ever_answered
          ? fmt::format(
                "The peer fell silent: packets were in flight for the connection's last {}, "
                "and none was acknowledged.",
                length)
          : fmt::format("The peer is silent: in {}, no packet was ever acknowledged.", length)};
}

// Nothing if the log ends before the peer could have raised the limit, or the sender used it.
std::optional<Conclusion> why_stopped(const PathEnding& ending) {
  const std::optional<StoppedStream>& stream = ending.stopped_stream;
  if (!stream || ending.at - std::max(stream->at, stream->raised_at.value_or(Time{})) <
                     ending.rtt * (stream->raised_at ? 1 : 4) + 100_ms) {
    return {};
  }
  const std::string where = fmt::format(
      "Stream {} stopped at offset {} at {}, with no FIN, exactly at a flow control limit of the "
      "{}",
      stream->id, stream->offset.value, roughly(stream->at),
      stream->is_connections_limit ? "connection" : "stream");
  if (!stream->raised_at) {
    return Conclusion{Condition::flow_control_limited, where + ", which the peer never raised."};
  }
  return Conclusion{Condition::stream_stopped,
                    fmt::format("{}. The peer raised it at {}, yet no more was sent.", where,
                                roughly(*stream->raised_at))};
}

// Nothing if the sender mostly filled its window.
std::optional<Conclusion> why_unfilled(const PathEnding& ending, const Rounds& rounds) {
  const std::optional<Congestion>& last = rounds.last_congestion();
  const bool is_recent = last && rounds.since_congestion().all >= stall_rounds;
  const RoundTally& tally = is_recent ? rounds.since_congestion() : rounds.whole();
  if (!ending.shows_flight || tally.unfilled * 2 <= tally.all) {
    return {};
  }
  const std::string unused =
      fmt::format("The sender left its window unfilled in {} of {}{}", tally.unfilled,
                  counted(tally.all, "round"),
                  is_recent ? fmt::format(" since the last {}", noun_of(last->sign)) : "");
  // A stack says that it is blocked only once for each limit, which may last for several rounds.
  if (tally.flow_blocked * 4 >= tally.unfilled) {
    return Conclusion{
        Condition::flow_control_limited,
        fmt::format("{}, and in {} of those it reached the peer's flow control limit.", unused,
                    tally.flow_blocked)};
  }
  return Conclusion{Condition::application_limited,
                    unused + (ending.shows_frames
                                  ? ": the application or the pacer held it back."
                                  : ". The log has no frames, so it cannot tell the application's "
                                    "limit from flow control.")};
}

// Empty unless far more came in than went out. A handshake alone can bring in a few packets more.
std::string as_receiver(const PathEnding& ending) {
  const auto& [packets, bytes] = ending.received;
  const bool has_sizes = bytes > Bytes{};
  if (has_sizes ? bytes <= ending.sent.bytes * 4 + 4'800_bytes
                : ending.sent.packets == 0 || packets <= ending.sent.packets * 4 + 4) {
    return {};
  }
  return fmt::format(
      "This is the receiving side, with {} {} in and, ACKs aside, {} out: diagnose the sender's "
      "log.",
      has_sizes ? bytes.value : packets, has_sizes ? "bytes" : "packets",
      has_sizes ? ending.sent.bytes.value : ending.sent.packets);
}

Conclusion without_stall(const PathEnding& ending, const Rounds& rounds) {
  const std::string side = as_receiver(ending);
  if (!ending.cwnd) {
    return {Condition::unknown,
            "The log has no congestion metrics with a window, so that cannot be judged." +
                (side.empty() ? "" : ' ' + side)};
  }
  if (!side.empty()) {
    return {Condition::receiving, side};
  }
  if (const std::optional<LogFinding> silent = silence(ending)) {
    return {Condition::peer_silent, silent->message};
  }
  if (rounds.was_ever_small() && (!ending.shows_flight || ending.rtt == Time{})) {
    return {Condition::unknown,
            fmt::format("The window was {} packets or fewer, but the log shows no {}, so a "
                        "stall cannot be told from a sender with little to send.",
                        stall_packets, ending.shows_flight ? "RTT" : "ACKs or bytes in flight")};
  }
  for (const std::optional<Conclusion>& limit :
       {why_stopped(ending), why_unfilled(ending, rounds)}) {
    if (limit) {
      return *limit;
    }
  }
  if (const std::optional<Congestion>& last = rounds.last_congestion();
      rounds.is_held_small() && last && rounds.since_congestion().all < stall_rounds) {
    return {Condition::losing,
            fmt::format("The window ends at {} bytes. The last {} was at {}, and only {} followed.",
                        ending.cwnd->value, noun_of(last->sign), roughly(last->at),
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

void conclude_stall(const PathEnding& ending, const Rounds& rounds, Diagnosis& diagnosis) {
  LoggedStall& stall = diagnosis.stall.value();
  stall.best_cwnd = diagnosis.max_cwnd.value_or(Bytes{});
  diagnosis.condition = Condition::stalled;
  diagnosis.summary = stall_summary(stall, rounds, ending);
  for (LogFinding& finding : diagnosis.findings) {
    finding.severity = Severity::error;
  }
  diagnosis.findings.insert(diagnosis.findings.begin(),
                            {"stall", Severity::error, stall.from, diagnosis.summary});
}

}  // namespace

void conclude(const PathEnding& ending, const Rounds& rounds, Diagnosis& diagnosis) {
  diagnosis.is_receiver = !as_receiver(ending).empty();
  diagnosis.stall = rounds.longest_stall();
  if (diagnosis.stall) {
    conclude_stall(ending, rounds, diagnosis);
  } else {
    std::tie(diagnosis.condition, diagnosis.summary) = without_stall(ending, rounds);
  }
  if (!diagnosis.stall && !diagnosis.is_bbr) {
    warn_if_frozen(rounds.longest_plateau(), diagnosis);
  }
  if (diagnosis.is_receiver) {
    return;
  }
  if (const std::optional<LogFinding> silent = silence(ending)) {
    diagnosis.findings.push_back(*silent);
  }
  if (const std::optional<Conclusion> stopped = why_stopped(ending);
      stopped && stopped->first == Condition::stream_stopped) {
    diagnosis.findings.push_back({name_of(stopped->first), Severity::warning,
                                  ending.stopped_stream.value().at, stopped->second});
  }
}

std::string roughly(Time time) {
  const std::int64_t grain = time >= 1_s ? 1'000 : (time >= 1_ms ? 100 : 1);
  return to_string(Time{(time.value + grain / 2) / grain * grain});
}

}  // namespace cubicheck::diagnose
