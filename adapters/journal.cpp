#include "adapters/journal.hpp"

#include <algorithm>
#include <utility>

namespace cubicheck::adapters {
namespace {

enum class Record : std::uint8_t { connection, features, event, answer };

// Numbers take seven bits a byte, so that two million events fit in tens of megabytes.
constexpr std::size_t most_bytes_a_number = 10;

class Pen {
 public:
  explicit Pen(char* at) : at_(at) {}

  void operator()(const auto&... values) {
    (put(static_cast<std::uint64_t>(magnitude(values))), ...);
  }
  [[nodiscard]] char* end() const { return at_; }

 private:
  void put(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) {
      *at_++ = static_cast<char>(number | 0x80U);
    }
    *at_++ = static_cast<char>(number);
  }

  char* at_;
};

// A library that crashes may have scribbled here first, so nothing that is read is trusted.
class Eye {
 public:
  explicit Eye(std::string_view text) : rest_(text) {}

  void operator()(auto&... values) {
    ((magnitude(values) =
          static_cast<std::remove_reference_t<decltype(magnitude(values))>>(next())),
     ...);
  }
  [[nodiscard]] bool is_done() const { return rest_.empty(); }
  [[nodiscard]] std::size_t count() { return std::min<std::size_t>(next(), rest_.size()); }

  std::string text() {
    const std::string_view text = rest_.substr(0, count());
    rest_.remove_prefix(text.size());
    return std::string{text};
  }

 private:
  std::uint64_t next() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; !rest_.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        break;
      }
    }
    return number;
  }

  std::string_view rest_;
};

// Each of these serves both to write and to read.
void connection_members(auto& visit, auto& connection) {
  visit(connection.mss, connection.initial_window, connection.hystart);
}

void event_members(auto& visit, auto& event) {
  visit(event.kind, event.by_timer, event.blocked, event.bytes_in_flight, event.latest_rtt,
        event.min_rtt);
}

void answer_members(auto& visit, auto& seen) {
  visit(seen.cwnd, seen.ssthresh.is_set, seen.ssthresh.value, seen.recovery_start.is_set,
        seen.recovery_start.value);
}

constexpr std::size_t most_bytes_a_record = 32 * most_bytes_a_number;

void write(os::Notebook& notebook, Record record, std::size_t more_bytes, const auto& members) {
  notebook.append(most_bytes_a_record + more_bytes, [&](char* at) {
    Pen pen{at};
    pen(record);
    members(pen);
    return pen.end();
  });
}

// `event` is the one before, and its packets go into `packets`.
void read_event(Eye& eye, Event& event, std::vector<Packet>& packets) {
  Time gap;
  Time age;
  event_members(eye, event);
  eye(gap, age);
  event.now += gap;
  event.oldest_sent_at = event.now - age;
  packets.resize(eye.count());
  for (Packet& packet : packets) {
    eye(packet.number, age, packet.bytes);
    packet.sent_at = event.now - age;
  }
  event.packets = packets;
}

}  // namespace

Journal::Journal(Origin origin, os::Shelf* shelf) : origin_(std::move(origin)), notebook_(shelf) {
  write_origin();
}

void Journal::write_origin() {
  for (const std::string* text : {&origin_.name, &origin_.flag, &origin_.crash_folder}) {
    notebook_.append(most_bytes_a_number + text->size(), [&](char* at) {
      Pen pen{at};
      pen(text->size());
      return std::copy(text->begin(), text->end(), pen.end());
    });
  }
}

void Journal::start(const Connection<>& connection) {
  notebook_.clear();
  write_origin();
  now_ = {};
  write(notebook_, Record::connection, 0, [&](Pen& pen) { connection_members(pen, connection); });
}

void Journal::add(Features features) {
  write(notebook_, Record::features, 0, [&](Pen& pen) { pen(features); });
}

void Journal::add(const Event& event) {
  write(notebook_, Record::event, event.packets.size() * 3 * most_bytes_a_number, [&](Pen& pen) {
    event_members(pen, event);
    pen(event.now - now_, event.now - event.oldest_sent_at, event.packets.size());
    for (const Packet& packet : event.packets) {
      pen(packet.number, event.now - packet.sent_at, packet.bytes);
    }
  });
  now_ = event.now;
}

void Journal::add(const Observation<>& seen) {
  write(notebook_, Record::answer, 0, [&](Pen& pen) { answer_members(pen, seen); });
}

Journal::Contents Journal::read(std::string_view text, std::size_t most_events) {
  Eye eye{text};
  Contents contents{.origin = {eye.text(), eye.text(), eye.text()}};
  Trace& trace = contents.trace;
  trace.controller_name = contents.origin.name;
  Event event;
  std::vector<Packet> packets;
  Observation<> seen;
  bool has_event = false;
  while (!eye.is_done() && trace.history.size() < most_events) {
    Record record{};
    eye(record);
    switch (record) {
      case Record::connection:
        connection_members(eye, trace.connection);
        contents.is_open = true;
        break;
      case Record::features:
        eye(trace.features);
        break;
      case Record::event:
        if (std::exchange(has_event, true)) {
          trace.history.append(event, seen);
        }
        read_event(eye, event, packets);
        break;
      case Record::answer:
        answer_members(eye, seen);
        if (std::exchange(has_event, false)) {
          trace.history.append(event, seen);
        }
        break;
    }
  }
  if (has_event && trace.history.size() < most_events) {
    trace.history.append(event, seen);
  }
  return contents;
}

}  // namespace cubicheck::adapters
