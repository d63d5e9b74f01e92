#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "formats/qlog/record.hpp"

namespace cubicheck::diagnose {

// Whether the sender has run into the peer's flow control (RFC 9000 §4.1). Sending DATA_BLOCKED is
// optional, so data that ends exactly at a limit counts too.
class FlowCredit {
 public:
  // True if `record` shows the sender at a limit.
  [[nodiscard]] bool observe(const qlog::Record& record);

 private:
  struct Credit {
    Bytes used;
    std::optional<Bytes> limit;
  };

  [[nodiscard]] Credit& stream(std::int64_t id);
  [[nodiscard]] bool use(const qlog::Offset& end);

  Credit connection_;
  std::map<std::int64_t, Credit> streams_;
  // Which of these a stream starts with depends on who opened it, so any may be its limit.
  std::array<Bytes, 3> initial_limits_{};
};

}  // namespace cubicheck::diagnose
