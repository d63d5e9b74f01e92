#include "adapters/supervised_controller.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/errors.hpp"
#include "base/os/evidence.hpp"
#include "formats/trace_file.hpp"

namespace cubicheck::adapters {
namespace {

// The first connections are all run twice, and then one in this many.
constexpr std::int64_t connections_always_repeated = 4;
constexpr std::int64_t repeat_interval = 32;
constexpr std::size_t max_events_repeated = 4'096;
constexpr std::size_t events_shown_on_failure = 8;

std::string answer_text(const Observation<>& seen) {
  std::string text = fmt::format("cwnd {}", seen.cwnd.value);
  if (seen.ssthresh.is_set) {
    text += fmt::format(", ssthresh {}", seen.ssthresh.value.value);
  }
  if (seen.recovery_start.is_set) {
    text += fmt::format(", recovery_start {}", seen.recovery_start.value.value);
  }
  return text;
}

bool is_same_answer(const Observation<>& a, const Observation<>& b) {
  const auto same = [](const auto& x, const auto& y) {
    return x.is_set == y.is_set && x.value == y.value;
  };
  return a.cwnd == b.cwnd && same(a.ssthresh, b.ssthresh) &&
         same(a.recovery_start, b.recovery_start);
}

std::string last_lines_of(const Trace& trace) {
  const std::size_t size = trace.history.size();
  const std::size_t from = size - std::min(size, events_shown_on_failure);
  std::string text = formats::header_line(trace);
  if (from > 0) {
    text += fmt::format("\n... {} more", from);
  }
  for (std::size_t i = from; i < size; ++i) {
    const std::string line = formats::event_line(trace.history.event(i));
    text += fmt::format("\n{:.200}{}", line, line.size() > 200 ? "..." : "");
  }
  return text;
}

}  // namespace

SupervisedController::SupervisedController(const Origin& origin)
    : flag_(origin.flag),
      crash_folder_(origin.crash_folder),
      trace_{.controller_name = origin.name} {}

const Observation<>& SupervisedController::start(const Connection<>& connection) {
  try {
    const bool is_due =
        connections_ <= connections_always_repeated || connections_ % repeat_interval == 0;
    if (is_due && !trace_.history.empty()) {
      trace_.history.truncate(max_events_repeated);
      repeat_connection();
    }
    close();
    trace_.history.clear();
    trace_.connection = connection;
    return initial_ = seen_ = open(trace_, trace_.features);
  } catch (const InputError& error) {
    throw InputError{failure_report(error.what())};
  }
}

const Observation<>& SupervisedController::on(const Event& event) {
  if (!takes(features(), event.kind)) {
    return seen_;
  }
  try {
    connections_ += trace_.history.empty() ? 1 : 0;
    pending_ = &event;
    seen_ = deliver(event);
    pending_ = nullptr;
    if (trace_.history.size() < formats::max_trace_events - 1) {
      trace_.history.append(event, seen_);
    }
    // The first connection may be the only one, as in a replay, so it is checked as it goes.
    const std::size_t events = trace_.history.size();
    if (connections_ == 1 && events >= 4 && events <= max_events_repeated &&
        std::has_single_bit(events)) {
      repeat_connection();
    }
    return seen_;
  } catch (const InputError& error) {
    throw InputError{failure_report(error.what())};
  }
}

// Leaves a deterministic controller in the state that it was in.
void SupervisedController::repeat_connection() {
  close();
  require_same(initial_, open(trace_, trace_.features), 0);
  for (std::size_t i = 0; i < trace_.history.size(); ++i) {
    require_same(trace_.history.seen(i), deliver(trace_.history.event(i)), i + 1);
  }
}

void SupervisedController::require_same(const Observation<>& before, const Observation<>& now,
                                        std::size_t events) {
  if (!is_same_answer(before, now)) {
    const std::string cause = fmt::format(
        "is not deterministic: the same connection, run twice, ended first with {} and then with "
        "{}. It must not read a clock or draw random numbers, and a new connection must reset all "
        "of its state",
        answer_text(before), answer_text(now));
    trace_.history.truncate(events);
    throw InputError{cause};
  }
}

std::string SupervisedController::failure_report(std::string_view cause) {
  has_failed_ = true;
  if (pending_ != nullptr) {
    trace_.history.append(*pending_);
    pending_ = nullptr;
  }
  std::string text = fmt::format("the controller `{}` {}.\n", trace_.controller_name, cause);
  if (const std::string words = last_words(); !words.empty()) {
    text += fmt::format("Its standard error:\n{}\n", os::quoted_output(words));
  }
  text += fmt::format("The trace that led there:\n{}\n", os::quoted_output(last_lines_of(trace_)));
  if (trace_.history.size() >= formats::max_trace_events - 1) {
    return text + "It is too long for a trace file.";
  }
  try {
    return text + fmt::format("It is saved as {}; `cubicheck replay` runs it, given the same {}.",
                              os::save_evidence(crash_folder_, "crash", ".jsonl",
                                                formats::to_jsonl(trace_)),
                              flag_);
  } catch (const InputError& error) {
    return text + fmt::format("It could not be saved: {}", error.what());
  }
}

}  // namespace cubicheck::adapters
