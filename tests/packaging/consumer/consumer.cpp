#include <cubicheck_controller.h>
#include <cubicheck/model/model_controller.hpp>

#include <array>
#include <cstdio>

// Prints the window after the first packet is lost.
int main() {
  using namespace cubicheck;
  ModelController<> cubic{Variant{}};
  cubic.start({});
  const std::array packets{Packet{.bytes = {1350}}};
  cubic.on({.kind = EventKind::send, .packets = packets, .bytes_in_flight = {1350}});
  const Bytes cwnd = cubic.on({.kind = EventKind::loss, .now = 10_ms, .packets = packets}).cwnd;
  std::printf("%lld\n", static_cast<long long>(cwnd.value));
}
