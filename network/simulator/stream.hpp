#pragma once

#include <algorithm>

#include "network/simulator/scenario.hpp"

namespace cubicheck {

// What a packet carries. The simulator counts bytes instead of tracking offsets: `needed` are those
// of which no other copy will reach the receiver.
struct Payload {
  Bytes bytes;
  Bytes needed;
};

// What the sender has to send: retransmissions first, then what the application has written.
class Stream {
 public:
  explicit Stream(const Scenario& scenario)
      : application_(scenario.application), unwritten_(scenario.transfer.size) {
    write_at({});
  }

  // From when there is something to send.
  [[nodiscard]] Time ready_at() const {
    if (resend_.bytes > Bytes{}) {
      return {};
    }
    return written_ > Bytes{} ? written_at_ : max_time;
  }

  Payload take(Time now, Bytes most) {
    const Payload again{std::min(most, resend_.bytes), std::min(most, resend_.needed)};
    resend_ = {resend_.bytes - again.bytes, resend_.needed - again.needed};
    const Bytes fresh = now >= written_at_ ? std::min(most - again.bytes, written_) : Bytes{};
    written_ -= fresh;
    if (written_ == Bytes{}) {
      write_at(now + application_.pause);
    }
    return {again.bytes + fresh, again.needed + fresh};
  }

  void resend(const Payload& lost) {
    resend_ = {resend_.bytes + lost.bytes, resend_.needed + lost.needed};
  }

 private:
  void write_at(Time time) {
    written_ = application_.burst > Bytes{} ? std::min(application_.burst, unwritten_) : unwritten_;
    unwritten_ -= written_;
    written_at_ = time;
  }

  Scenario::Application application_;
  Bytes unwritten_;
  Bytes written_;
  Time written_at_;
  Payload resend_;
};

}  // namespace cubicheck
