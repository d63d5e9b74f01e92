#include "judge/rate_probe.hpp"

#include <algorithm>

#include "network/sender.hpp"

namespace cubicheck::judge {
namespace {

constexpr std::int64_t bdp_packets = 24;

class WindowWatch final : public Listener {
 public:
  explicit WindowWatch(const Connection<>& connection)
      : ceiling_((connection.mss * bdp_packets + connection.initial_window) * 12) {}

  bool on_event(const Event& /*event*/, const Observation<>& seen) override {
    peak_ = std::max(peak_, seen.cwnd);
    // One of BBR's phases says as much, and still does when a bug keeps the window from falling.
    follows_ = phase_in(seen) != Phase::unnamed || (seen.cwnd * 5 < peak_ * 3 && peak_ < ceiling_);
    return !follows_ && peak_ < ceiling_;
  }

  [[nodiscard]] bool follows() const { return follows_; }

 private:
  Bytes ceiling_;
  Bytes peak_;
  bool follows_ = false;
};

}  // namespace

bool follows_link(Controller& controller, const Connection<>& connection) {
  constexpr Time rtt = 50_ms;
  const std::int64_t rate = (connection.mss * bdp_packets).value * (1_s).value / rtt.value;
  // The second stage outlasts BBR's filters, and has a ProbeRTT.
  const Schedule world{.connection = connection,
                       .max_events = 8'000,
                       .bottleneck = {.stages = {{2_s, rate, rtt}, {14_s, rate / 4, rtt}},
                                      .queue = connection.mss * 1'000'000}};
  WindowWatch watch{connection};
  Sender{controller, watch}.run(world, 0);
  return watch.follows();
}

}  // namespace cubicheck::judge
