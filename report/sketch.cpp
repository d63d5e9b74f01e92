#include "report/sketch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cubicheck::report {

std::string sketch_of(const Timeline& timeline) {
  const std::int64_t end = timeline.sketched_until.value_or(0);
  constexpr std::int64_t width = 64;
  constexpr std::int64_t height = 8;
  const auto column_of = [&](std::int64_t at) {
    return static_cast<std::size_t>(
        std::min(at * width / std::max<std::int64_t>(end, 1), width - 1));
  };
  // The largest window in each column.
  std::array<std::int64_t, width> peaks{};
  for (std::size_t i = 0; i < timeline.samples.size(); ++i) {
    const Sample& sample = timeline.samples[i];
    const std::int64_t until = i + 1 < timeline.samples.size() ? timeline.samples[i + 1].at : end;
    for (std::size_t column = column_of(sample.at); column <= column_of(until); ++column) {
      peaks.at(column) = std::max(peaks.at(column), sample.cwnd);
    }
  }
  const std::int64_t top = std::max<std::int64_t>(*std::max_element(peaks.begin(), peaks.end()), 1);

  std::string text;
  const auto add_line = [&](std::string_view label, std::string line) {
    line.erase(line.find_last_not_of(' ') + 1);
    text += fmt::format("{:>12} {}\n", label, line);
  };
  for (std::int64_t row = height - 1; row >= 0; --row) {
    std::string line = "|";
    for (const std::int64_t peak : peaks) {
      const double filled =
          static_cast<double>(peak) / static_cast<double>(top) * height - static_cast<double>(row);
      line += filled <= 0
                  ? ' '
                  : std::string_view{"_.:#"}[static_cast<std::size_t>(std::min(filled * 4, 3.0))];
    }
    const std::array<std::string, 3> labels{fmt::to_string(top), "bytes of", "window"};
    add_line(height - 1 - row < 3 ? labels.at(static_cast<std::size_t>(height - 1 - row)) : "",
             line);
  }
  std::string axis(width, '-');
  for (const std::int64_t loss : timeline.losses) {
    axis[column_of(loss)] = 'x';
  }
  add_line("0", '+' + axis);
  add_line("",
           fmt::format("{:<10}{:^45}{:>8.3f} s", "0 s", "x: loss", static_cast<double>(end) / 1e6));
  return text;
}

}  // namespace cubicheck::report
