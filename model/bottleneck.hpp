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
  // So many of every thousand packets get an ECN-CE mark.
  std::int64_t marks = 0;
  // So many of every thousand are held back for `reorder_delay`, and are overtaken.
  std::int64_t reorder = 0;
  Time reorder_delay;
  // For the first so long of the stage, the path holds every ACK. It then lets them all go.
  Time ack_freeze;

  // The rest happen as the stage begins, and only to a controller that takes their events. The
  // packet size becomes `mss`. If positive, `path` makes this a new path. The oldest packets of the
  // handshake are `discarded`. The sender sends `uncounted` packets and, if positive, a path MTU
  // `probe`.
  Bytes mss;
  std::int64_t path = 0;
  std::int64_t discarded = 0;
  std::int64_t uncounted = 0;
  std::int64_t probe = 0;
  // If positive, that probe, those uncounted packets and what is on the old path never arrive.
  std::int64_t extras_lost = 0;

  friend bool operator==(const PathStage&, const PathStage&) = default;

  // Nothing but the link holds the sender back.
  [[nodiscard]] constexpr bool is_calm() const { return !looks_congested() && pause == Time{}; }
  // The sender may see loss, marks or timeouts that are not of its own making.
  [[nodiscard]] constexpr bool looks_congested() const {
    return loss > 0 || policer > 0 || marks > 0 || bunches_acks();
  }
  // For a moment, ACKs may come faster than the link delivers.
  [[nodiscard]] constexpr bool bunches_acks() const { return reorder > 0 || ack_freeze > Time{}; }
  [[nodiscard]] constexpr bool begins_with_event() const {
    return mss > Bytes{} || path > 0 || discarded > 0 || uncounted > 0 || probe > 0;
  }
  // The same path and application, without what happens only as the stage begins.
  [[nodiscard]] constexpr PathStage continued() const {
    return {lasts, rate, rtt, loss, policer, pause, burst, marks, reorder, reorder_delay};
  }

  // Calls `visit` with the name of, and a pointer to, each member.
  static constexpr void for_each_member(auto&& visit) {
    visit("lasts", &PathStage::lasts);
    visit("rate", &PathStage::rate);
    visit("rtt", &PathStage::rtt);
    visit("loss", &PathStage::loss);
    visit("policer", &PathStage::policer);
    visit("pause", &PathStage::pause);
    visit("burst", &PathStage::burst);
    visit("marks", &PathStage::marks);
    visit("reorder", &PathStage::reorder);
    visit("reorder_delay", &PathStage::reorder_delay);
    visit("ack_freeze", &PathStage::ack_freeze);
    visit("mss", &PathStage::mss);
    visit("path", &PathStage::path);
    visit("discarded", &PathStage::discarded);
    visit("uncounted", &PathStage::uncounted);
    visit("probe", &PathStage::probe);
    visit("extras_lost", &PathStage::extras_lost);
  }
};

// A path with a link and a queue, which is what a rate-based controller measures and is judged by.
struct Bottleneck {
  // One after another from the connection's start, and the last for good. With none, there is no
  // such path.
  std::vector<PathStage> stages;
  Bytes queue = 250'000_bytes;
  std::int64_t ack_every = 1;
  // If positive, the receiver holds its ACK for so long after a packet, however many more come.
  Time ack_hold;
  Time jitter;
  // If positive, timeouts in a row are TCP's from this one on, for a controller that takes those.
  // The ones before it are probe timeouts.
  std::int64_t tcp_timeout = 0;

  friend bool operator==(const Bottleneck&, const Bottleneck&) = default;

  [[nodiscard]] bool exists() const { return !stages.empty(); }

  // The same for its numbers.
  static constexpr void for_each_member(auto&& visit) {
    visit("queue", &Bottleneck::queue);
    visit("ack_every", &Bottleneck::ack_every);
    visit("ack_hold", &Bottleneck::ack_hold);
    visit("jitter", &Bottleneck::jitter);
    visit("tcp_timeout", &Bottleneck::tcp_timeout);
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
