#include "report/trace_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "formats/trace_file.hpp"
#include "properties/words.hpp"

namespace cubicheck {
namespace {

constexpr std::size_t max_rows_in_a_round = 8;
constexpr std::size_t min_repeats = 3;

// The events from `first` to `last`.
struct Row {
  std::size_t first = 0;
  std::size_t last = 0;
};

class Table {
 public:
  Table(const Trace& trace, std::optional<std::size_t> marked)
      : trace_(trace), history_(trace.history), marked_(marked) {
    for (std::size_t i = 0; i < history_.size(); ++i) {
      if (!rows_.empty() && continues_burst(rows_.back(), i)) {
        rows_.back().last = i;
      } else {
        rows_.push_back({i, i});
      }
    }
  }

  std::string text() {
    line("", "event", "time", "", "flight", "window",
         (trace_.features & feature::recovery_start) != 0 ? "what changes" : "");
    for (std::size_t row = 0; row < rows_.size();) {
      const auto [length, repeats] = round_at(row);
      for (std::size_t i = 0; i < length; ++i) {
        print(rows_[row + i], repeats > 1 ? "|" : "");
      }
      row += length * repeats;
      if (repeats > 1) {
        const std::size_t last = rows_[row - 1].last;
        text_ += fmt::format("  {} this round repeats {} times, up to event {} at {}\n",
                             marked_ == last ? '>' : '`', repeats, last + 1,
                             to_string(history_.event(last).now));
      }
    }
    return text_;
  }

 private:
  [[nodiscard]] Time gap_before(std::size_t index) const {
    return history_.event(index).now - (index > 0 ? history_.event(index - 1).now : Time{});
  }

  [[nodiscard]] bool continues_burst(const Row& row, std::size_t index) const {
    const Observation<>& seen = history_.seen(index);
    const Observation<>& before = history_.seen(row.last);
    return history_.event(index).kind == EventKind::send &&
           history_.event(row.last).kind == EventKind::send && marked_ != row.last &&
           seen.cwnd == before.cwnd && seen.recovery_start.value == before.recovery_start.value &&
           (row.first == row.last || gap_before(index) == gap_before(row.last));
  }

  // The first round may follow a different gap from the rest.
  [[nodiscard]] bool is_alike(const Row& a, const Row& b, bool opens_round) const {
    const Event x = history_.event(a.last);
    const Event y = history_.event(b.last);
    return a.last - a.first == b.last - b.first && x.kind == y.kind &&
           x.packets.size() == y.packets.size() && x.bytes_in_flight == y.bytes_in_flight &&
           history_.seen(a.last).cwnd == history_.seen(b.last).cwnd &&
           (opens_round || gap_before(a.first) == gap_before(b.first)) &&
           (a.first == a.last || gap_before(a.last) == gap_before(b.last));
  }

  // The rows in the round that starts here, and how often it runs. No round hides the mark.
  [[nodiscard]] std::pair<std::size_t, std::size_t> round_at(std::size_t start) const {
    for (std::size_t length = 2; length <= max_rows_in_a_round; ++length) {
      std::size_t end = start + length;
      while (end < rows_.size() && marked_ != rows_[end - 1].last &&
             is_alike(rows_[end - length], rows_[end], end == start + length)) {
        ++end;
      }
      const std::size_t repeats = (end - start) / length;
      if (repeats >= min_repeats && !hides_mark(start, length)) {
        return {length, repeats};
      }
    }
    return {1, 1};
  }

  [[nodiscard]] bool hides_mark(std::size_t start, std::size_t length) const {
    return marked_ >= rows_[start].first && marked_ <= rows_[start + length - 1].last;
  }

  [[nodiscard]] std::string numbers(const Row& row) const {
    constexpr std::size_t max_listed = 4;
    std::vector<PacketNumber> all;
    for (std::size_t i = row.first; i <= row.last; ++i) {
      for (const Packet& packet : history_.event(i).packets) {
        all.push_back(packet.number);
      }
    }
    if (all.size() > 1 && all.back() - all.front() + 1 == std::ssize(all)) {
      return fmt::format("{}-{}", all.front(), all.back());
    }
    return all.size() <= max_listed
               ? fmt::format("{}", fmt::join(all, ","))
               : fmt::format("{} among {}-{}", all.size(), all.front(), all.back());
  }

  [[nodiscard]] std::string action(const Row& row) const {
    const Event first = history_.event(row.first);
    if (first.kind == EventKind::persistent_congestion) {
      return "persistent congestion";
    }
    std::string text = fmt::format("{} {}", name_of(first.kind), numbers(row));
    if (row.first != row.last && gap_before(row.last) > Time{}) {
      text += fmt::format(", {} apart", to_string(gap_before(row.last)));
    }
    return first.by_timer ? text + " by timer" : text;
  }

  [[nodiscard]] std::string remark(const Row& row) const {
    if (row.first == 0) {
      return {};
    }
    const Event event = history_.event(row.first);
    const Observation<>& seen = history_.seen(row.first);
    const Observation<>& before = history_.seen(row.first - 1);
    const Time moved = seen.recovery_start.value - before.recovery_start.value;
    if (seen.rolled_back && !before.rolled_back) {
      return "the reduction is rolled back";
    }
    if (seen.origin_from_hystart && !before.origin_from_hystart) {
      return "HyStart++ sees the RTT rise";
    }
    if (event.kind == EventKind::loss && moved != Time{}) {
      return "recovery starts";
    }
    if (moved != Time{}) {
      const Time lead = seen.recovery_start.value - event.now;
      return fmt::format("recovery start {}{}{}", moved > Time{} ? "+" : "", to_string(moved),
                         lead > Time{} ? ", " + to_string(lead) + " ahead" : "");
    }
    const bool is_old = before.recovery_start.is_set && event.kind != EventKind::send &&
                        event.kind != EventKind::persistent_congestion &&
                        event.packets.back().sent_at <= before.recovery_start.value;
    return is_old && seen.cwnd == before.cwnd ? "nothing: sent in recovery" : "";
  }

  void print(const Row& row, std::string_view margin) {
    line(marked_ == row.last ? ">" : margin, fmt::format("{}", row.first + 1),
         to_string(history_.event(row.first).now), action(row),
         fmt::format("{}", history_.event(row.last).bytes_in_flight.value),
         fmt::format("{}", history_.seen(row.last).cwnd.value), remark(row));
  }

  template <class... Cells>
  void line(const Cells&... cells) {
    text_ += fmt::format("  {:1}{:>6} {:>11}  {:<24} {:>7} {:>7}  {}", cells...);
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  const Trace& trace_;
  const History& history_;
  std::optional<std::size_t> marked_;
  std::vector<Row> rows_;
  std::string text_;
};

}  // namespace

std::string trace_table(const Trace& trace, std::optional<std::size_t> marked) {
  return Table{trace, marked}.text();
}

}  // namespace cubicheck
