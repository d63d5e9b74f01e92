#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/units.hpp"

// What a qlog says about congestion control, whatever its dialect.
namespace cubicheck::qlog {

using PathId = std::int64_t;

// RFC 9000 §12.3.
enum class Space : std::uint8_t { initial, handshake, application };

struct AckRange {
  PacketNumber first = 0;
  PacketNumber last = 0;
  // In multipath QUIC one path may carry the ACKs of another.
  PathId path = 0;
};

// An offset in a stream or, with no stream, in the whole connection.
struct Offset {
  std::optional<std::int64_t> stream;
  Bytes bytes;
};

// Those that the event names. Stacks leave out what has not changed.
struct Metrics {
  std::optional<Bytes> cwnd;
  std::optional<Bytes> ssthresh;
  std::optional<Bytes> bytes_in_flight;
  std::optional<Time> smoothed_rtt;
  std::optional<Time> latest_rtt;
  std::optional<Time> min_rtt;
  std::optional<std::int64_t> total_lost;
};

// One event. Its views are valid until the next.
struct Record {
  enum class Kind : std::uint8_t { other, sent, received, lost, metrics, parameters };

  Kind kind = Kind::other;
  // From the trace's first event. It can step backwards.
  Time time;
  // Tells apart the connections that share a trace.
  std::string_view group;
  PathId path = 0;

  // Of a packet sent, received or lost.
  Space space = Space::application;
  std::optional<PacketNumber> number;
  Bytes size;
  // RFC 9002 §2: it counts towards the bytes in flight.
  bool is_in_flight = true;
  // Only PING and PADDING, as a path MTU probe has.
  bool is_probe = false;
  std::span<const AckRange> acked;
  std::int64_t ecn_ce = 0;

  // Of a loss, which some stacks log by the batch.
  std::int64_t packets = 1;
  bool by_reordering = false;

  Metrics metrics;
  std::string_view congestion_state;
  std::optional<Bytes> max_datagram_size;

  // Flow control: the ends of the data sent, the limits that the peer granted, and whether the
  // sender said that it has reached one. Transport parameters give the limits that streams start
  // with as `Offset`s of the streams 0 to 2.
  std::span<const Offset> offsets;
  bool is_flow_blocked = false;
};

struct TraceHeader {
  // Empty if the log does not say.
  std::string vantage_point;
};

// Hears a file, in order. It may throw InputError, to which the reader adds the place.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void on_trace(const TraceHeader& header) = 0;
  virtual void on_record(const Record& record) = 0;
  virtual void on_warning(const std::string& warning) = 0;
};

}  // namespace cubicheck::qlog
