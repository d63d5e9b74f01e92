#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "formats/qlog/record.hpp"

namespace cubicheck::diagnose {

// A stream whose data ends at one of the peer's limits, though the stream does not.
struct StoppedStream {
  std::int64_t id = 0;
  Bytes offset;
  Time at;
  // Otherwise the limit was the stream's own.
  bool is_connections_limit = false;
  // When the peer first allowed more, if it did.
  std::optional<Time> raised_at;
};

// Whether the sender has run into the peer's flow control (RFC 9000 §4.1). Sending DATA_BLOCKED is
// optional, so data that ends exactly at a limit counts too.
class FlowCredit {
 public:
  // True if `record` shows the sender at a limit.
  [[nodiscard]] bool observe(Time now, const qlog::Record& record);
  // The one that got furthest.
  [[nodiscard]] std::optional<StoppedStream> stopped_stream() const;

 private:
  struct Credit {
    Bytes used;
    Time used_at;
    std::optional<Bytes> limit;
    // It is used up to a limit: the present one, or the first, which a sender may wrongly keep to.
    bool is_at_limit = false;
    // When `limit` came to exceed `used`.
    Time raised_at;
    bool is_final = false;
  };

  [[nodiscard]] Credit& stream(std::int64_t id);
  [[nodiscard]] bool use(Time now, const qlog::Offset& end);
  static void grant(Time now, Bytes limit, Credit& credit);

  Credit connection_;
  Bytes first_connection_limit_;
  std::map<std::int64_t, Credit> streams_;
  std::int64_t latest_stream_ = 0;
  // Which of these a stream starts with depends on who opened it, so any may be its limit.
  std::array<Bytes, 3> initial_limits_{};
};

}  // namespace cubicheck::diagnose
