#include "formats/trace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <memory>
#include <utility>

#include "base/errors.hpp"
#include "formats/text_file.hpp"
#include "formats/trace_file.hpp"
#include "formats/trace_header.hpp"

namespace cubicheck::formats {
namespace {

// RFC 9000 §12.3.
constexpr PacketNumber max_packet_number = (PacketNumber{1} << 62) - 1;

Time time_in(const json::Value& line, std::string_view key) {
  return {json::integer(line, key, 0, max_time.value)};
}

const KindOfEvent& kind_in(const json::Value& line) {
  const std::string name = json::keyword(line, "ev");
  if (const KindOfEvent* kind = kind_named(name)) {
    return *kind;
  }
  std::string names;
  for (const KindOfEvent& kind : event_kinds) {
    names += names.empty() ? "" : &kind == &event_kinds.back() ? " or " : ", ";
    names += kind.name;
  }
  throw InputError{fmt::format(R"(unknown event "{:.40}": use {})", name, names)};
}

void read_expectations(const json::Value& line, Trace& trace) {
  const json::Value* expect = json::object(line, "expect");
  if (expect == nullptr) {
    return;
  }
  using enum Expectation::Field;
  for (const Expectation::Field field : {cwnd, ssthresh, bytes_in_flight, recovery_start}) {
    if (const json::Value* value = json::find(*expect, name_of(field))) {
      Expectation expectation{.event = trace.history.size(), .field = field};
      if (!value->is_null()) {
        expectation.value = json::as_integer(*value, name_of(field), -infinity, infinity);
      }
      trace.read_expectations.push_back(expectation);
    }
  }
}

void check_event_keys(const json::Value& line, NearMisses& near_misses) {
  static const std::vector<std::string_view> keys{
      "t", "ev", "pn", "pns", "bytes", "latest_rtt", "min_rtt", "blocked", "expect"};
  static const std::vector<std::string_view> expected{Expectation::field_names.begin(),
                                                      Expectation::field_names.end()};
  near_misses.check(line, keys);
  if (const json::Value* expect = json::find(line, "expect")) {
    near_misses.check(*expect, expected);
  }
}

void add_event(const Event& event, const json::Value& line, Trace& trace) {
  if (trace.history.size() == max_trace_events) {
    throw InputError{fmt::format("a trace may have {} events at most", max_trace_events)};
  }
  if (event.kind == EventKind::ack) {
    trace.history.attribute_losses_to_ack_at(event.now);
  }
  read_expectations(line, trace);
  trace.history.append(event);
}

// Reads lines without ever holding more than the limit allows.
class Lines {
 public:
  explicit Lines(std::istream& in) : in_(in) {}

  // The next line that is not blank.
  std::optional<std::string_view> next() {
    while (in_.peek() != std::istream::traits_type::eof()) {
      ++number_;
      if (!in_.getline(buffer_->data(), static_cast<std::streamsize>(buffer_->size()))) {
        throw InputError{
            fmt::format("a line may have {} MiB at most", max_trace_line_bytes >> 20U)};
      }
      bytes_ += static_cast<std::size_t>(in_.gcount());
      if (bytes_ > max_trace_file_bytes) {
        throw InputError{
            fmt::format("a trace may have {} MiB at most", max_trace_file_bytes >> 20U)};
      }
      const std::string_view line{buffer_->data(),
                                  static_cast<std::size_t>(in_.gcount()) - (in_.eof() ? 0 : 1)};
      if (line.find_first_not_of(" \t\r\xEF\xBB\xBF") != std::string_view::npos) {
        return line;
      }
    }
    return {};
  }

  [[nodiscard]] std::size_t number() const { return std::max<std::size_t>(number_, 1); }

 private:
  using Buffer = std::array<char, max_trace_line_bytes + 1>;

  std::istream& in_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  std::size_t number_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Event EventReader::read(const json::Value& line) {
  const Time now = time_in(line, "t");
  if (now < now_) {
    throw InputError{fmt::format("time runs backwards: t is {}, after {}", now.value, now_.value)};
  }
  Event event = read_kind(line, now);
  event.blocked = json::boolean(line, "blocked", false);
  now_ = now;
  follows_loss_ = event.kind == EventKind::loss;
  return event;
}

Event EventReader::read_kind(const json::Value& line, Time now) {
  const KindOfEvent& kind = kind_in(line);
  switch (kind.kind) {
    case EventKind::send:
      return send(line, now);
    case EventKind::ack: {
      const std::vector<PacketNumber> numbers = in_flight(line, kind.name);
      return flight_.ack(now, numbers, time_in(line, "latest_rtt"), time_in(line, "min_rtt"));
    }
    case EventKind::loss:
      return flight_.lose(now, in_flight(line, kind.name), true);
    case EventKind::ecn:
      return flight_.mark(now, in_flight_number(json::require(line, "pn"), "pn", kind.name));
    case EventKind::persistent_congestion:
      break;
  }
  return persistent_congestion(now);
}

Event EventReader::send(const json::Value& line, Time now) {
  const PacketNumber number = json::integer(line, "pn", 0, max_packet_number);
  if (!sent_.empty() && number <= sent_.back()) {
    throw InputError{
        fmt::format("packet numbers must rise: {} is sent after {}", number, sent_.back())};
  }
  sent_.push_back(number);
  return flight_.send(now, number, {json::integer(line, "bytes", 1, max_packet_size.value)});
}

Event EventReader::persistent_congestion(Time now) {
  if (!follows_loss_ || now != now_) {
    throw InputError{"persistent-congestion must follow the loss that shows it, at the same t"};
  }
  Event event = flight_.persistent_congestion(now);
  event.by_timer = true;
  return event;
}

PacketNumber EventReader::in_flight_number(const json::Value& value, std::string_view key,
                                           std::string_view kind) const {
  const PacketNumber number = json::as_integer(value, key, 0, max_packet_number);
  if (flight_.find(number) == nullptr) {
    const bool was_sent = std::binary_search(sent_.begin(), sent_.end(), number);
    throw InputError{fmt::format("{} of packet {}, which was {}", kind, number,
                                 was_sent ? "already acknowledged or lost" : "never sent")};
  }
  return number;
}

std::vector<PacketNumber> EventReader::in_flight(const json::Value& line,
                                                 std::string_view kind) const {
  std::vector<PacketNumber> numbers;
  for (const json::Value& item : json::list(line, "pns")) {
    numbers.push_back(in_flight_number(item, "pns", kind));
  }
  std::sort(numbers.begin(), numbers.end());
  if (const auto twice = std::adjacent_find(numbers.begin(), numbers.end());
      twice != numbers.end()) {
    throw InputError{fmt::format(R"("pns" names packet {} twice)", *twice)};
  }
  if (numbers.empty()) {
    throw InputError{R"("pns" is empty)"};
  }
  return numbers;
}

Trace read_trace(std::istream& in, const std::string& name) {
  Lines lines{in};
  NearMisses near_misses;
  const auto placed = [&](std::string_view text) {
    return fmt::format("{}:{}: {}", name, lines.number(), text);
  };
  try {
    const std::optional<std::string_view> header = lines.next();
    if (!header) {
      throw InputError{"the file is empty: a trace starts with a header"};
    }
    if (header->find(trace_format) == std::string_view::npos &&
        header->find("qlog") != std::string_view::npos) {
      throw InputError{
          "this is a qlog, not a trace: cubicheck diagnose reads it, and its --trace makes one"};
    }
    const json::Value first = json::parse_object(*header);
    check_header_keys(first, near_misses);
    Trace trace = read_header(first);
    const auto warn = [&] {
      for (const std::string& sentence : near_misses.take()) {
        trace.warnings.push_back(placed(sentence));
      }
    };
    EventReader events;
    for (warn(); const std::optional<std::string_view> line = lines.next(); warn()) {
      const json::Value object = json::parse_object(*line);
      check_event_keys(object, near_misses);
      add_event(events.read(object), object, trace);
      trace.lines.push_back(lines.number());
    }
    return trace;
  } catch (const InputError& error) {
    std::string text = placed(error.what());
    for (const std::string& sentence : near_misses.take()) {
      text += '\n' + placed(sentence);
    }
    throw InputError{text};
  } catch (const std::bad_alloc&) {
    throw InputError{placed("out of memory: a trace needs up to 150 bytes an event")};
  }
}

Trace read_trace_file(const std::string& path) {
  TextFile file{path};
  std::istream in{&file};
  in.exceptions(std::ios::badbit);
  return read_trace(in, path);
}

}  // namespace cubicheck::formats
