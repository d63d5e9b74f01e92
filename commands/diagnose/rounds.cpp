#include "commands/diagnose/rounds.hpp"

#include <algorithm>

namespace cubicheck::diagnose {
namespace {

// An application's hiccup does not end a stall.
constexpr std::int64_t max_gap_rounds = 2;

Bytes saturated_sum(Bytes a, Bytes b) { return std::min(a + b, Bytes{infinity}); }

}  // namespace

void Rounds::on_window(Bytes cwnd, bool is_small) {
  if (!is_small) {
    end_stretch(LoggedStall::End::growth);
  }
  cwnd_ = cwnd;
  is_small_ = is_small;
  was_ever_small_ |= is_small;
}

void Rounds::on_congestion(Congestion congestion) {
  const Time now = congestion.at;
  end_stretch(LoggedStall::End::congestion);
  if (now > round_.start) {
    round_.use = std::max(round_.use, use_);
    count_in(whole_);
  }
  last_congestion_ = congestion;
  calm_ = {};
  plateau_ = {};
  round_ = {.start = now};
}

void Rounds::on_state_change(Time now) {
  constexpr std::size_t flips_remembered = 256;
  latest_flips_.push_back(now);
  if (latest_flips_.size() > flips_remembered) {
    latest_flips_.pop_front();
  }
  ++round_.state_flips;
}

void Rounds::on_delivery(Time now, Bytes bytes, Time rtt, bool ends_round) {
  round_.use = std::max(round_.use, use_);
  round_.least_use = std::min(round_.least_use, use_);
  round_.delivered = saturated_sum(round_.delivered, bytes);
  if (!ends_round) {
    return;
  }
  count_in(whole_);
  count_in(calm_);
  extend_plateau(now);
  gap_.delivered = saturated_sum(gap_.delivered, round_.delivered);
  gap_.state_flips += round_.state_flips;
  if (is_held_small() && is_filled()) {
    extend_stretch(now, rtt);
  } else if (!stretch_ || ++gap_rounds_ > max_gap_rounds) {
    end_stretch(is_deliberately_small_ ? LoggedStall::End::intended : LoggedStall::End::unused);
  }
  round_ = {.start = now};
}

// A paced sender never quite fills a large window.
bool Rounds::is_filled() const {
  return round_.use == Use::all ||
         (!round_.is_flow_blocked && round_.use >= (is_small_ ? Use::nearly_all : Use::much));
}

void Rounds::count_in(RoundTally& tally) const {
  ++tally.all;
  tally.unfilled += is_filled() ? 0 : 1;
  tally.flow_blocked += !is_filled() && round_.is_flow_blocked ? 1 : 0;
}

std::optional<Time> Rounds::flip_period(const LoggedStall& stall) const {
  std::vector<Time> cycles;
  for (std::size_t i = 2; i < latest_flips_.size(); ++i) {
    if (latest_flips_[i - 2] >= stall.from && latest_flips_[i] <= stall.until) {
      cycles.push_back(latest_flips_[i] - latest_flips_[i - 2]);
    }
  }
  std::sort(cycles.begin(), cycles.end());
  return cycles.empty() ? std::nullopt : std::optional{cycles[cycles.size() / 2]};
}

void Rounds::extend_plateau(Time now) {
  if (is_small_ || round_.least_use != Use::all || plateau_.cwnd != cwnd_) {
    plateau_ = {.from = now, .cwnd = cwnd_};
    return;
  }
  plateau_.until = now;
  if (++plateau_.rounds > longest_plateau_.rounds) {
    longest_plateau_ = plateau_;
  }
}

void Rounds::extend_stretch(Time now, Time rtt) {
  if (!stretch_) {
    stretch_ =
        LoggedStall{.last_congestion = last_congestion_, .from = round_.start, .least_cwnd = cwnd_};
  }
  stretch_->rounds_at_least += cwnd_ == stretch_->least_cwnd ? 1 : 0;
  stretch_->until = now;
  stretch_->cwnd = cwnd_;
  stretch_->rtt = rtt;
  stretch_->rounds += 1;
  stretch_->state_flips += gap_.state_flips;
  stretch_->delivered = saturated_sum(stretch_->delivered, gap_.delivered);
  gap_ = {};
  gap_rounds_ = 0;
}

bool Rounds::is_stall() const {
  return stretch_ && stretch_->rounds >= stall_rounds &&
         stretch_->duration() >= stretch_->rtt * stall_rounds;
}

bool Rounds::is_longest_stall() const {
  return is_stall() && (!longest_ || stretch_->duration() > longest_->duration());
}

void Rounds::end_stretch(LoggedStall::End end) {
  if (is_stall()) {
    ++stalls_;
    stretch_->end = end;
    stretch_->flip_period = flip_period(*stretch_);
    if (is_longest_stall()) {
      longest_ = stretch_;
    }
  }
  stretch_.reset();
  gap_ = {};
  gap_rounds_ = 0;
}

}  // namespace cubicheck::diagnose
