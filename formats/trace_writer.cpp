#include <fmt/format.h>

#include <array>
#include <iterator>
#include <utility>

#include "formats/trace_file.hpp"

namespace cubicheck::formats {
namespace {

// The line without its closing brace.
void open_event(std::string& line, const Event& event) {
  const auto out = std::back_inserter(line);
  fmt::format_to(out, R"({{"t":{},"ev":"{}")", event.now.value, name_of(event.kind));
  if (brings_packet(event.kind)) {
    fmt::format_to(out, R"(,"pn":{},"bytes":{})", event.packets[0].number, event.bytes().value);
  } else if (about(event.kind).carries == Carries::packet_in_flight) {
    fmt::format_to(out, R"(,"pn":{})", event.packets[0].number);
  } else if (names_packets(event.kind)) {
    for (const char* separator = R"(,"pns":[)"; const Packet& packet : event.packets) {
      fmt::format_to(out, "{}{}", std::exchange(separator, ","), packet.number);
    }
    line += ']';
  }
  if (event.kind == EventKind::ack) {
    fmt::format_to(out, R"(,"latest_rtt":{},"min_rtt":{})", event.latest_rtt.value,
                   event.min_rtt.value);
  }
  Particulars::for_each_number([&](const char* key, auto member) {
    if (const std::int64_t number = magnitude(event.more.*member); number != 0) {
      fmt::format_to(out, R"(,"{}":{})", key, number);
    }
  });
  if (event.more.supply != Particulars::Supply::unknown) {
    fmt::format_to(out, R"(,"app_limited":{})", event.more.supply == Particulars::Supply::ran_out);
  }
  if (event.blocked) {
    line += R"(,"blocked":true)";
  }
}

template <class T>
std::string or_null(const Maybe<Concrete, T>& maybe) {
  return maybe.is_set ? fmt::to_string(magnitude(maybe.value)) : "null";
}

void add_expect(std::string& line, const Event& event, const Observation<>& seen,
                Features features) {
  const auto out = std::back_inserter(line);
  fmt::format_to(out, R"(,"expect":{{"cwnd":{})", seen.cwnd.value);
  if ((features & feature::ssthresh) != 0) {
    fmt::format_to(out, R"(,"ssthresh":{})", or_null(seen.ssthresh));
  }
  fmt::format_to(out, R"(,"bytes_in_flight":{})", event.bytes_in_flight.value);
  if ((features & feature::recovery_start) != 0) {
    fmt::format_to(out, R"(,"recovery_start":{})", or_null(seen.recovery_start));
  }
  if ((features & feature::pacing_rate) != 0) {
    fmt::format_to(out, R"(,"pacing_rate":{})", or_null(seen.pacing_rate));
  }
  if (phase_in(seen) != Phase::unnamed) {
    fmt::format_to(out, R"(,"phase":"{}")", name_of(phase_in(seen)));
  }
  line += '}';
}

}  // namespace

std::string event_line(const Event& event) {
  std::string line;
  open_event(line, event);
  return line + '}';
}

std::string to_jsonl(const Trace& trace) {
  std::string text = header_line(trace) + '\n';
  std::size_t next = 0;
  const auto add_neighbour_up_to = [&](std::size_t events) {
    for (; trace.neighbour && next < trace.neighbour->after.size() &&
           trace.neighbour->after[next] <= events;
         ++next) {
      open_event(text, trace.neighbour->history.event(next));
      text += ",\"conn\":1}\n";
    }
  };
  add_neighbour_up_to(0);
  for (std::size_t i = 0; i < trace.history.size(); add_neighbour_up_to(++i)) {
    open_event(text, trace.history.event(i));
    if (trace.history.seen(i).cwnd > Bytes{}) {
      add_expect(text, trace.history.event(i), trace.history.seen(i), trace.features);
    }
    text += "}\n";
  }
  return text;
}

}  // namespace cubicheck::formats
