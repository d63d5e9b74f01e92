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
  switch (about(event.kind).carries) {
    case Carries::new_packet:
      fmt::format_to(out, R"(,"pn":{},"bytes":{})", event.packets[0].number, event.bytes().value);
      break;
    case Carries::packet_in_flight:
      fmt::format_to(out, R"(,"pn":{})", event.packets[0].number);
      break;
    case Carries::leaving_packets:
      for (const char* separator = R"(,"pns":[)"; const Packet& packet : event.packets) {
        fmt::format_to(out, "{}{}", std::exchange(separator, ","), packet.number);
      }
      line += ']';
      break;
    case Carries::packet_just_lost:
      break;
  }
  if (event.kind == EventKind::ack) {
    fmt::format_to(out, R"(,"latest_rtt":{},"min_rtt":{})", event.latest_rtt.value,
                   event.min_rtt.value);
  }
  if (event.blocked) {
    line += R"(,"blocked":true)";
  }
}

template <class T>
std::string or_null(const Maybe<Concrete, T>& maybe) {
  return maybe.is_set ? fmt::to_string(maybe.value.value) : "null";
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
  for (std::size_t i = 0; i < trace.history.size(); ++i) {
    open_event(text, trace.history.event(i));
    if (trace.history.seen(i).cwnd > Bytes{}) {
      add_expect(text, trace.history.event(i), trace.history.seen(i), trace.features);
    }
    text += "}\n";
  }
  return text;
}

}  // namespace cubicheck::formats
