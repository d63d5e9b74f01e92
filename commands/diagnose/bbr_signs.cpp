#include "commands/diagnose/bbr_signs.hpp"

#include <utility>

#include "base/words.hpp"
#include "model/phase.hpp"

namespace cubicheck::diagnose {
namespace {

// In every version of BBR.
constexpr Time probe_rtt_duration = 200_ms;
constexpr std::int64_t bbr_minimum_packets = 4;

// The flight drains first and a round must pass. A delayed ACK may add to each.
Time longest_probe(Time rtt) { return probe_rtt_duration + rtt * 4 + 50_ms; }

}  // namespace

void BbrSigns::on_state(Time now, std::string_view state) {
  constexpr std::string_view prefix = "bbr";
  const bool has_prefix = same_word(state.substr(0, prefix.size()), prefix);
  const Phase phase =
      phase_named(state.substr(has_prefix ? prefix.size() : 0)).value_or(Phase::unnamed);
  is_bbr_ |= has_prefix || phase != Phase::unnamed;
  named_probe_since_ = phase == Phase::probe_rtt ? std::optional{now} : std::nullopt;
}

void BbrSigns::on_cut(Time now, Bytes before, Bytes after, bool answers_congestion) {
  high_ = high_.value_or(before);
  if (after * 5 <= before * 3 && (is_bbr_ || !answers_congestion)) {
    dip_ = {now, before, after};
  }
}

// An undo restores a window too, but seldom from under half.
void BbrSigns::count_restoration(Bytes before, Bytes cwnd) {
  constexpr int beyond_chance = 3;
  if (high_ && cwnd * 10 >= *high_ * 9) {
    is_bbr_ |= cwnd > before * 2 && ++restorations_ >= beyond_chance;
    high_.reset();
  }
}

bool BbrSigns::on_growth(Time now, Bytes before, Bytes cwnd, Bytes mss, Time rtt) {
  count_restoration(before, cwnd);
  if (!dip_ || cwnd * 4 <= dip_->bottom * 5) {
    return false;
  }
  const Dip dip = *std::exchange(dip_, {});
  // Slow start after a pause can double a window in one step, too.
  const bool is_bbrs_minimum =
      dip.bottom > mss * (bbr_minimum_packets - 1) && dip.bottom <= mss * bbr_minimum_packets;
  const bool was_probe = cwnd * 4 >= dip.before * 3 && (is_bbrs_minimum || cwnd > dip.bottom * 2) &&
                         now - dip.since >= probe_rtt_duration - 10_ms &&
                         now - dip.since <= longest_probe(rtt);
  is_bbr_ |= was_probe;
  return was_probe;
}

bool BbrSigns::is_probing_rtt(Time now, Time rtt) const {
  if (named_probe_since_) {
    return now - *named_probe_since_ <= longest_probe(rtt) * 2;
  }
  return is_bbr_ && dip_ && now - dip_->since <= longest_probe(rtt);
}

}  // namespace cubicheck::diagnose
