#pragma once

#include "smt/code/machine/value.hpp"

namespace cubicheck::smt::code {

// No proof of a user's code covers a flight beyond this, or a window that has grown past it: a
// terabyte.
inline constexpr std::int64_t most_bytes = std::int64_t{1} << 40;
// Of one event, so that an `int` can count them.
inline constexpr std::int64_t most_packets = (std::int64_t{1} << 31) - 1;
// No IP packet has more, and no trace may.
inline constexpr std::int64_t most_packet_bytes = 65'535;
inline constexpr std::int64_t most_packet_number = (std::int64_t{1} << 62) - 1;

// The packets of an event, however many. The two ends are named, and any other is an unknown
// between them.
class PacketList {
 public:
  struct Entry {
    Integer number;
    Integer sent_at;
    Integer bytes;
  };

  // With a count of 0, the rest means nothing.
  PacketList(Integer count, Entry oldest, Entry newest, const Int& total_bytes, const Int& largest)
      : count_(std::move(count)),
        oldest_(std::move(oldest)),
        newest_(std::move(newest)),
        total_bytes_(total_bytes),
        largest_(largest) {}

  [[nodiscard]] const Integer& count() const { return count_; }
  [[nodiscard]] const Entry& oldest() const { return oldest_; }
  [[nodiscard]] const Entry& newest() const { return newest_; }
  // That the ends, the count and the bytes fit together.
  [[nodiscard]] Bool is_consistent() const;

  // The word at this offset of the array of `cubicheck_packet`.
  [[nodiscard]] Integer word(Arithmetic& arithmetic, const Integer& offset) const;
  // The bytes of the packets before this index, and before the next.
  [[nodiscard]] std::pair<Int, Int> bytes_before(Arithmetic& arithmetic, const Int& index) const;

 private:
  // Its number, its send time, its bytes, and the bytes before it.
  [[nodiscard]] std::array<Int, 4> at(Arithmetic& arithmetic, const Int& index) const;

  Integer count_;
  Entry oldest_;
  Entry newest_;
  Int total_bytes_;
  // No packet has more bytes.
  Int largest_;
  std::string name_ = TermScope::fresh_name("packets");
};

}  // namespace cubicheck::smt::code
