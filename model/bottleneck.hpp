#pragma once

#include <cstdint>
#include <vector>

#include "model/units.hpp"

namespace cubicheck {

// RFC 9000 §18.2.
inline constexpr Time default_max_ack_delay = 25_ms;

// A time in which neither the path nor the application changes. Rates are bytes a second.
struct PathStage {
  Time lasts = 1_s;
  std::int64_t rate = 1'250'000;
  // Without the time in the queue and on the link.
  Time rtt = 10_ms;
  // So many of every thousand packets are lost, at random.
  std::int64_t loss = 0;
  // If positive, a token bucket drops what goes beyond this rate.
  std::int64_t policer = 0;
  // If positive, the application writes `burst` and then waits so long, over and over. With no
  // burst, it writes nothing.
  Time pause;
  Bytes burst;

  friend bool operator==(const PathStage&, const PathStage&) = default;

  // Nothing but the link holds the sender back.
  [[nodiscard]] constexpr bool is_calm() const { return !drops() && pause == Time{}; }
  [[nodiscard]] constexpr bool drops() const { return loss > 0 || policer > 0; }

  // Calls `visit` with the name of, and a pointer to, each member.
  static constexpr void for_each_member(auto&& visit) {
    visit("lasts", &PathStage::lasts);
    visit("rate", &PathStage::rate);
    visit("rtt", &PathStage::rtt);
    visit("loss", &PathStage::loss);
    visit("policer", &PathStage::policer);
    visit("pause", &PathStage::pause);
    visit("burst", &PathStage::burst);
  }
};

// A path with a link and a queue, which is what a rate-based controller measures and is judged by.
struct Bottleneck {
  // One after another from time 0, and the last for good. With none, there is no such path.
  std::vector<PathStage> stages;
  Bytes queue = 250'000_bytes;
  std::int64_t ack_every = 1;
  // If positive, the receiver holds its ACK for so long after a packet, however many more come.
  Time ack_hold;
  Time jitter;

  friend bool operator==(const Bottleneck&, const Bottleneck&) = default;

  [[nodiscard]] bool exists() const { return !stages.empty(); }

  // The same for its numbers.
  static constexpr void for_each_member(auto&& visit) {
    visit("queue", &Bottleneck::queue);
    visit("ack_every", &Bottleneck::ack_every);
    visit("ack_hold", &Bottleneck::ack_hold);
    visit("jitter", &Bottleneck::jitter);
  }
};

// Walks through stages, which must outlive it, as time passes.
class StageClock {
 public:
  StageClock() = default;
  explicit StageClock(const std::vector<PathStage>& stages)
      : stage_(stages.data()),
        last_(stages.empty() ? stages.data() : &stages.back()),
        ends_(stage_ == last_ ? never : stage_->lasts) {}

  // Moves on by one stage, if this one is over at `now`.
  bool advance(Time now) {
    if (now < ends_) {
      return false;
    }
    began_ = ends_;
    ends_ = ++stage_ == last_ ? never : began_ + stage_->lasts;
    return true;
  }

  // There must be one.
  [[nodiscard]] const PathStage& stage() const { return *stage_; }
  [[nodiscard]] bool is_last() const { return stage_ == last_; }
  [[nodiscard]] Time began() const { return began_; }
  [[nodiscard]] Time ends() const { return ends_; }

 private:
  static constexpr Time never = max_time * 2;

  const PathStage* stage_ = nullptr;
  const PathStage* last_ = nullptr;
  Time began_;
  Time ends_ = never;
};

}  // namespace cubicheck
