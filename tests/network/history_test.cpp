#include "network/history.hpp"

#include <gtest/gtest.h>

#include "network/flight.hpp"

namespace cubicheck {
namespace {

TEST(History, AReplayHoldsNoSecondCopyOfTheEventsUntilItDeparts) {
  Flight flight;
  History recorded;
  for (PacketNumber number = 0; number < 3; ++number) {
    recorded.append(flight.send(1_ms * number, number, 100_bytes));
  }

  History replayed = recorded;
  replayed.clear();
  replayed.append(recorded.event(0), {.cwnd = 7_bytes});
  EXPECT_EQ(replayed.event(0).packets.data(), recorded.event(0).packets.data());
  EXPECT_EQ(replayed.seen(0).cwnd, 7_bytes);
  EXPECT_EQ(recorded.seen(0).cwnd, 0_bytes);

  replayed.append(recorded.event(2));
  EXPECT_EQ(replayed.size(), 2);
  EXPECT_EQ(replayed.event(0).packets[0].number, 0);
  EXPECT_EQ(replayed.event(1).packets[0].number, 2);
  EXPECT_EQ(recorded.event(1).packets[0].number, 1);
}

}  // namespace
}  // namespace cubicheck
