#include "report/html/chart_data.hpp"

#include <fmt/format.h>

namespace cubicheck {
namespace {

std::string chart_value(Time time) { return fmt::to_string(time.value); }
std::string chart_value(Bytes bytes) { return fmt::to_string(bytes.value); }

std::string chart_value(const Period& period) {
  return fmt::format("[{},{}]", period.from.value, period.until.value);
}

template <class T>
std::string chart_value(const std::optional<T>& value) {
  return value ? chart_value(*value) : "null";
}

std::string chart_value(const Sample& sample) {
  return fmt::format("[{},{},{},{},{}]", sample.at.value, sample.cwnd.value,
                     chart_value(sample.ssthresh), chart_value(sample.bytes_in_flight),
                     chart_value(sample.recovery_start));
}

template <class T>
std::string chart_list(const std::vector<T>& values) {
  std::string text = "[";
  for (const T& value : values) {
    text += text.size() > 1 ? "," : "";
    text += chart_value(value);
  }
  return text + ']';
}

}  // namespace

std::string chart_data(Timeline timeline) {
  thin(timeline);
  return fmt::format(R"({{"samples":{},"losses":{},"recovery":{},"closeUp":{},"violation":{}}})",
                     chart_list(timeline.samples), chart_list(timeline.losses),
                     chart_list(timeline.recovery), chart_value(timeline.close_up),
                     chart_value(timeline.violation));
}

std::string chart_data(const Spread& spread) {
  return fmt::format(R"({{"completions":{},"runs":{},"timeout":{}}})",
                     chart_list(spread.completions), spread.runs, spread.timeout.value);
}

}  // namespace cubicheck
