#pragma once

#include <string_view>
#include <vector>

#include "formats/json_fields.hpp"
#include "network/flight.hpp"

namespace cubicheck::formats {

// Turns the lines of one connection into events, and throws InputError on one that cannot follow
// those before. Only a later line can show that an ACK declared a loss, so each reads as a timer's.
class EventReader {
 public:
  // The event's packets are valid until the next call.
  Event read(const json::Value& line);

 private:
  Event read_kind(const json::Value& line, Time now);
  Event send(const json::Value& line, Time now);
  Event persistent_congestion(Time now);
  [[nodiscard]] PacketNumber in_flight_number(const json::Value& value, std::string_view key,
                                              std::string_view kind) const;
  [[nodiscard]] std::vector<PacketNumber> in_flight(const json::Value& line,
                                                    std::string_view kind) const;

  Flight flight_;
  std::vector<PacketNumber> sent_;
  Time now_;
  bool follows_loss_ = false;
};

}  // namespace cubicheck::formats
