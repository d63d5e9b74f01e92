#pragma once

#include <vector>

#include "adapters/rate_sampler.hpp"
#include "model/controller.hpp"
#include "network/pacer.hpp"
#include "network/send_limits.hpp"
#include "network/simulator/rtt_estimator.hpp"

namespace cubicheck::adapters {

// What a connection knows as it calls its controller, so that no adapter has to work it out. A
// recording's own values are used where it has them.
class Briefing {
 public:
  void start(const Connection<>& connection, Features features);
  // `seen` is the controller's answer to the event before. False if this one is part of a frame,
  // and is to be delivered with that frame's ACK.
  [[nodiscard]] bool prepare(const Event& event, const Observation<>& seen);

  // The event is a frame's `ack`, and these came with it.
  bool is_frame = false;
  std::vector<Packet> lost;
  bool is_marked = false;
  bool is_persistent = false;

  // Before the event, or the frame.
  Bytes prior_in_flight;
  bool is_app_limited = false;
  bool is_cwnd_limited = false;

  // After it.
  Bytes mss;
  Time smoothed_rtt;
  Time rtt_variation;
  // Only for a controller that takes its samples.
  std::optional<RateSampler> sampler;

 private:
  void note_limits(const Event& event, const Observation<>& seen);
  void take_samples(const Event& event);
  void note_rtt(const Event& event);
  void forget_rtt();

  Features features_ = 0;
  std::optional<RttEstimator> rtt_;
  network::SendLimits limits_;
  network::Pacer pacer_;
  bool is_within_frame_ = false;
};

}  // namespace cubicheck::adapters
