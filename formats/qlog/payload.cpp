#include "formats/qlog/payload.hpp"

#include <fmt/core.h>

#include <array>

#include "base/errors.hpp"
#include "formats/trace_file.hpp"

namespace cubicheck::qlog {
namespace {

using Kind = Record::Kind;

std::optional<std::int64_t> count_in(Value object, std::string_view name) {
  const std::optional<Value> value = field_of(object, name);
  return value ? count_of(*value) : std::nullopt;
}

std::string_view text_in(Value object, std::string_view name) {
  const std::optional<Value> value = field_of(object, name);
  return value ? text_of(*value) : std::string_view{};
}

Space space_of(std::string_view type) {
  if (is(type, "initial")) {
    return Space::initial;
  }
  return is(type, "handshake") ? Space::handshake : Space::application;
}

// The verdict rests on these, so one that makes no sense is not passed over.
std::optional<Bytes> bytes_of(std::string_view key, Value value) {
  const std::optional<std::int64_t> count = count_of(value);
  if (!count && !value.is_null()) {
    throw InputError{
        fmt::format(R"("{}" must be a number of bytes, not {:.40})", key, simdjson::minify(value))};
  }
  return count ? std::optional{Bytes{*count}} : std::nullopt;
}

// Before its first sample a stack logs 0, or the largest integer.
std::optional<Time> rtt_of(Value value, double unit) {
  constexpr double one_hour = 3.6e9;
  const double microseconds = number_of(value).value_or(0) * unit;
  return microseconds >= 1 && microseconds < one_hour
             ? std::optional{Time{std::llround(microseconds)}}
             : std::nullopt;
}

void read_metrics(Value data, double unit, Record& record) {
  Metrics& metrics = record.metrics;
  for_each_field(data, [&](std::string_view key, Value value) {
    if (is(key, "bytes_in_flight")) {
      metrics.bytes_in_flight = bytes_of(key, value);
    } else if (is(key, "congestion_window", "cwnd", "current_cwnd")) {
      metrics.cwnd = bytes_of(key, value);
    } else if (is(key, "smoothed_rtt")) {
      metrics.smoothed_rtt = rtt_of(value, unit);
    } else if (is(key, "min_rtt")) {
      metrics.min_rtt = rtt_of(value, unit);
    } else if (is(key, "latest_rtt")) {
      metrics.latest_rtt = rtt_of(value, unit);
    } else if (is(key, "ssthresh") && count_of(value)) {
      metrics.ssthresh = Bytes{*count_of(value)};
    } else if (is(key, "cf_lost_packets")) {
      metrics.total_lost = count_in(value, "total");
    } else if (is(key, "state")) {
      record.congestion_state = text_of(value);
    } else if (is(key, "path_id")) {
      record.path = count_of(value).value_or(record.path);
    }
  });
}

// Drafts have moved these between the data and its header.
void read_packet_field(std::string_view key, Value value, Record& record) {
  if (is(key, "packet_number")) {
    record.number = count_of(value);
  } else if (is(key, "packet_type", "type", "packet_number_space")) {
    record.space = space_of(text_of(value));
  } else if (is(key, "packet_size") ||
             (is(key, "length", "payload_length") && record.size == Bytes{})) {
    record.size = {count_of(value).value_or(0)};
  } else if (is(key, "path_id")) {
    record.path = count_of(value).value_or(record.path);
  }
}

Offset stream_end(Value frame) {
  Offset end{.stream = 0};
  for_each_field(frame, [&](std::string_view key, Value value) {
    if (is(key, "stream_id", "id")) {
      end.stream = count_of(value).value_or(0);
    } else if (is(key, "offset", "length")) {
      end.bytes += {count_of(value).value_or(0)};
    } else if (is(key, "raw")) {
      end.bytes += {count_in(value, "payload_length").value_or(0)};
    }
    end.bytes = std::min(end.bytes, Bytes{max_time.value});
  });
  return end;
}

Offset granted(Value frame, bool is_for_stream) {
  Offset limit;
  for_each_field(frame, [&](std::string_view key, Value value) {
    if (is_for_stream && is(key, "stream_id", "id")) {
      limit.stream = count_of(value);
    } else if (is(key, "maximum", "maximum_data", "max_stream_data")) {
      limit.bytes = {count_of(value).value_or(0)};
    }
  });
  return limit;
}

}  // namespace

void PayloadReader::read(std::string_view name, Value data, double unit, Record& record) {
  acked_.clear();
  offsets_.clear();
  if (is(name, "recovery_metrics_updated", "metrics_updated", "metric_update", "metrics_update",
         "congestion_metric_update")) {
    record.kind = Kind::metrics;
    read_metrics(data, unit, record);
  } else if (is(name, "packet_sent")) {
    record.kind = Kind::sent;
    read_packet(data, record);
  } else if (is(name, "packet_received", "frames_processed", "packets_acked")) {
    record.kind = Kind::received;
    read_packet(data, record);
  } else if (is(name, "packet_lost", "packets_lost")) {
    record.kind = Kind::lost;
    record.packets = count_in(data, "lost_packets").value_or(1);
    record.by_reordering = is(text_in(data, "trigger"), "reordering_threshold");
    read_packet(data, record);
  } else if (is(name, "congestion_state_updated", "cc_state_update")) {
    record.congestion_state = text_in(data, "new");
  } else if (is(name, "parameters_set", "recovery_parameters_set")) {
    record.kind = Kind::parameters;
    read_parameters(data, record);
  } else if (is(name, "connection_data_blocked_updated", "stream_data_blocked_updated")) {
    record.is_flow_blocked =
        is(text_in(data, "new"), "blocked") &&
        is(text_in(data, "reason"), "", "connection_flow_control", "stream_flow_control");
  }
  record.acked = acked_;
  record.offsets = offsets_;
}

void PayloadReader::read_packet(Value data, Record& record) {
  std::optional<Value> frames;
  for_each_field(data, [&](std::string_view key, Value value) {
    if (is(key, "header")) {
      for_each_field(value, [&](std::string_view inner, Value field) {
        read_packet_field(inner, field, record);
      });
    } else if (is(key, "raw")) {
      record.size = {count_in(value, "length").value_or(record.size.value)};
    } else if (is(key, "frames")) {
      frames = value;
    } else if (is(key, "packet_numbers") && record.kind == Kind::received) {
      add_ranges(value, record.path);
    } else {
      read_packet_field(key, value, record);
    }
  });
  record.size = std::min(record.size, formats::max_packet_size);
  if (frames && record.kind != Kind::lost) {
    read_frames(*frames, record);
  }
}

void PayloadReader::read_frames(Value frames, Record& record) {
  bool has_any = false;
  bool has_padding = false;
  bool has_ping = false;
  bool has_content = false;
  for_each_item(frames, [&](Value frame) {
    const std::string_view type = text_in(frame, "frame_type");
    has_any = true;
    if (is(type, "ack", "ack_ecn", "ack_mp", "path_ack", "ack_receive_timestamps")) {
      read_ack(frame, record);
    } else if (is(type, "padding")) {
      has_padding = true;
    } else if (is(type, "ping")) {
      has_ping = true;
    } else if (!is(type, "connection_close", "application_close")) {
      has_content = true;
      read_frame(type, frame, record);
    }
  });
  // Stacks do not count the few bytes that pad an ACK for header protection.
  const bool is_filled = has_padding && record.size >= 1'000_bytes;
  record.is_in_flight = !has_any || has_content || has_ping || is_filled;
  record.is_probe = has_any && !has_content;
}

void PayloadReader::read_frame(std::string_view type, Value frame, Record& record) {
  if (record.kind == Kind::received) {
    if (is(type, "max_data", "max_stream_data")) {
      offsets_.push_back(granted(frame, !is(type, "max_data")));
    }
  } else if (is(type, "stream")) {
    offsets_.push_back(stream_end(frame));
  } else if (is(type, "data_blocked", "stream_data_blocked")) {
    record.is_flow_blocked = true;
  }
}

void PayloadReader::read_ack(Value frame, Record& record) {
  if (record.kind != Kind::received) {
    return;
  }
  const PathId path = count_in(frame, "path_id").value_or(record.path);
  for_each_field(frame, [&](std::string_view key, Value value) {
    if (is(key, "acked_ranges")) {
      add_ranges(value, path);
    } else if (is(key, "ce")) {
      record.ecn_ce = count_of(value).value_or(0);
    }
  });
}

// A range is [first, last], [only] or a bare number.
void PayloadReader::add_ranges(Value ranges, PathId path) {
  for_each_item(ranges, [&](Value ends) {
    AckRange range{.first = max_time.value, .last = -1, .path = path};
    const auto include = [&](Value end) {
      if (const std::optional<PacketNumber> number = count_of(end)) {
        range.first = std::min(range.first, *number);
        range.last = std::max(range.last, *number);
      }
    };
    ends.is_array() ? for_each_item(ends, include) : include(ends);
    if (range.last >= 0) {
      acked_.push_back(range);
    }
  });
}

void PayloadReader::read_parameters(Value data, Record& record) {
  if (const std::int64_t size = count_in(data, "max_datagram_size").value_or(0); size > 0) {
    record.max_datagram_size = std::min(Bytes{size}, formats::max_packet_size);
  }
  if (!is(text_in(data, "owner"), "remote") && !is(text_in(data, "initiator"), "remote")) {
    return;
  }
  using Limit = std::pair<std::string_view, std::optional<std::int64_t>>;
  constexpr std::array<Limit, 4> limits{{{"initial_max_data", std::nullopt},
                                         {"initial_max_stream_data_bidi_local", 0},
                                         {"initial_max_stream_data_bidi_remote", 1},
                                         {"initial_max_stream_data_uni", 2}}};
  for (const auto& [name, stream] : limits) {
    if (const std::optional<std::int64_t> limit = count_in(data, name)) {
      offsets_.push_back({stream, {*limit}});
    }
  }
}

}  // namespace cubicheck::qlog
