#include "commands/diff/side_by_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/errors.hpp"

namespace cubicheck::commands {
namespace {

// Long enough for a difference in hidden state to reach the window.
constexpr std::int64_t calm_events_compared = 300;

}  // namespace

bool Tolerance::allows(Bytes a, Bytes b) const {
  const auto larger = static_cast<double>(std::max(a, b).value);
  return static_cast<double>(std::abs((a - b).value)) <=
         (is_percentage ? larger * amount / 100 : amount);
}

bool Tolerance::allows_rates(std::int64_t a, std::int64_t b, Bytes window) const {
  const double share =
      amount / (is_percentage ? 100 : static_cast<double>(std::max(window, 1_bytes).value));
  return Tolerance{100 * share, true}.allows({a}, {b}) || a == b;
}

Tolerance parse_tolerance(std::string_view text) {
  Tolerance tolerance{.is_percentage = text.ends_with('%')};
  const char* end = text.data() + text.size() - (tolerance.is_percentage ? 1 : 0);
  const auto [read_to, error] = std::from_chars(text.data(), end, tolerance.amount);
  // No two windows differ by more than all of the larger, so 100% could never fail.
  const double limit = tolerance.is_percentage ? 100 : 1e15;
  if (error != std::errc{} || read_to != end ||
      !(tolerance.amount >= 0 && tolerance.amount < limit)) {
    throw InputError{fmt::format(
        "--tolerance: {:?} is neither a number of bytes, such as 1350, nor a percentage under 100, "
        "such as 2.5%",
        text)};
  }
  return tolerance;
}

std::optional<judge::Divergence> SideBySide::run(const Schedule& schedule) {
  has_calm_ = !schedule.bottleneck.exists();
  sender_.run(schedule, calm_events_compared);
  return divergence_;
}

std::optional<judge::Divergence> SideBySide::replay(const Trace& trace) {
  sender_.replay(trace.connection, trace.history);
  return divergence_;
}

const Observation<>& SideBySide::start(const Connection<>& connection) {
  history_.clear();
  divergence_.reset();
  const Observation<>& seen = subject_.start(connection);
  return compare(seen, other_.start(connection));
}

const Observation<>& SideBySide::on(const Event& event) {
  const Observation<>& seen = subject_.on(event);
  history_.append(event, seen);
  const Observation<>& other = other_.on(event);
  // One that takes whole frames has yet to hear of this one.
  const bool has_frames = ((subject_.features() | other_.features()) & feature::frames) != 0;
  return has_frames && event.precedes_its_ack() ? larger_ : compare(seen, other);
}

const Observation<>& SideBySide::compare(const Observation<>& seen, const Observation<>& other) {
  const std::pair rates{seen.pacing_rate.value, other.pacing_rate.value};
  larger_.cwnd = std::max(seen.cwnd, other.cwnd);
  larger_.pacing_rate = {seen.pacing_rate.is_set && other.pacing_rate.is_set,
                         std::max(rates.first, rates.second)};
  const bool windows_agree = tolerance_.allows(seen.cwnd, other.cwnd);
  const bool rates_agree = !larger_.pacing_rate.is_set ||
                           tolerance_.allows_rates(rates.first, rates.second, larger_.cwnd);
  if (!divergence_ && !(windows_agree && rates_agree)) {
    divergence_ = {history_.size(),
                   history_.empty() ? Time{} : history_.event(history_.size() - 1).now, seen.cwnd,
                   other.cwnd, windows_agree ? std::optional{rates} : std::nullopt};
  }
  return larger_;
}

Features SideBySide::features() const { return subject_.features() & other_.features(); }

bool SideBySide::on_event(const Event& event, const Observation<>& /*seen*/) {
  // Without its ACK, a loss would read as a timer's.
  return !divergence_ || event.precedes_its_ack();
}

}  // namespace cubicheck::commands
