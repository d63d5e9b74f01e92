#include "commands/campaign/slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/os/supervisor.hpp"
#include "commands/campaign/findings.hpp"
#include "commands/campaign/libfuzzer.hpp"
#include "commands/check/check.hpp"
#include "formats/trace_file.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "fuzz/libfuzzer/window_coverage.hpp"
#include "fuzz/rapidcheck_search.hpp"
#include "judge/examiner.hpp"
#include "network/schedule_bytes.hpp"

namespace cubicheck::campaign {
namespace {

constexpr double seconds_between_reports = 0.1;

// Violations can come by the thousand each second, far faster than they can be minimized. The
// shortest of each rough cause waits here, and causes take turns, so that a rare one is not
// drowned.
class Backlog {
 public:
  struct Violation {
    std::size_t property;
    Schedule schedule;
  };

  void offer(std::size_t property, const Schedule& schedule, const History& history,
             std::size_t bad_event) {
    Queue& queue = queues_[{property, cause_of(schedule.connection, history, bad_event)}];
    if (!queue.waiting || bad_event < queue.bad_event) {
      queue.waiting = {property, schedule};
      queue.bad_event = bad_event;
    }
  }

  [[nodiscard]] std::optional<Violation> take() {
    const auto turn = [](const auto& entry) {
      return std::tuple{!entry.second.waiting, entry.second.turns, entry.second.bad_event};
    };
    const auto next = std::min_element(queues_.begin(), queues_.end(),
                                       [&](auto& a, auto& b) { return turn(a) < turn(b); });
    if (next == queues_.end() || !next->second.waiting) {
      return {};
    }
    ++next->second.turns;
    return std::exchange(next->second.waiting, {});
  }

 private:
  struct Queue {
    std::optional<Violation> waiting;
    std::size_t bad_event = 0;
    std::int64_t turns = 0;
  };

  std::map<std::pair<std::size_t, std::string>, Queue> queues_;
};

class SliceSearch {
 public:
  SliceSearch(const judge::Subject& subject, const Criteria& criteria, const Slice& slice,
              const Outbox& outbox)
      : subject_(subject),
        slice_(slice),
        outbox_(outbox),
        controller_(slice.engine == engine::libfuzzer ? covered_controller(subject)
                                                      : subject.make()),
        examiner_(*controller_, criteria),
        progress_{.evidence = std::vector<Evidence>(criteria.properties.size())},
        polishing_seconds_(slice.polishing_debt) {
    for (const Property& property : criteria.properties) {
      has_finding_.push_back(slice.violated.contains(std::string{property.name}));
    }
  }

  [[noreturn]] void with_rapidcheck() {
    try_schedules({.seed = slice_.seed, .seconds = HUGE_VAL}, [&](const Schedule& schedule) {
      judge(schedule, true);
      carry_on();
      return true;
    });
    os::exit_at_once(1);
  }

  [[noreturn]] void with_libfuzzer() {
    std::int64_t to_load = slice_.corpus_entries;
    const auto test = [&](std::span<const std::uint8_t> bytes) {
      const Schedule schedule = decode_schedule(bytes);
      // The corpus has been counted before.
      judge(schedule, to_load-- <= 0);
      cover_windows(examiner_.history(), schedule.connection.mss);
      carry_on();
    };
    const std::string seed = libfuzzer_seed_flag(slice_.seed);
    drive_libfuzzer(libfuzzer_flags({seed, slice_.scratch, slice_.corpus}),
                    [&](auto bytes) { outbox_.guard([&] { test(bytes); }); });
  }

 private:
  void judge(const Schedule& schedule, bool counts) {
    const std::vector<RunResult>& findings = examiner_.run(schedule);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].violation && has_finding_[i]) {
        backlog_.offer(i, schedule, examiner_.history(), *findings[i].violation);
      } else if (findings[i].violation) {
        send_minimized(i, schedule);
      }
      if (counts) {
        Evidence& evidence = progress_.evidence[i];
        evidence.premise_met += findings[i].premise_met ? 1 : 0;
        evidence.rounds = std::max(evidence.rounds, findings[i].rounds_needed);
      }
    }
    if (counts) {
      ++runs_;
      ++progress_.runs;
    } else {
      loaded_at_ = clock_.seconds();
    }
  }

  void carry_on() {
    const double now = clock_.seconds();
    if (runs_ >= slice_.max_runs || now >= loaded_at_ + slice_.seconds ||
        now >= slice_.seconds_to_deadline) {
      report();
      controller_.reset();
      os::exit_at_once(0);
    }
    if (polishing_seconds_ < now * polishing_share) {
      polish();
    }
    if (now >= reported_at_ + seconds_between_reports) {
      report();
    }
  }

  void polish() {
    if (const std::optional<Backlog::Violation> next = backlog_.take()) {
      progress_.may_be_cut = true;
      report();
      const Stopwatch polishing;
      send_minimized(next->property, next->schedule);
      progress_.polishing_seconds = polishing.seconds();
      polishing_seconds_ += progress_.polishing_seconds;
      report();
    }
  }

  void send_minimized(std::size_t property, const Schedule& schedule) {
    const Criteria& all = examiner_.criteria();
    Result result = result_of_search(subject_, all.only(all.properties[property]), slice_.engine,
                                     slice_.seed, {.violation = schedule});
    Counterexample& found = *result.counterexample;
    Trace& trace = found.trace;
    trace.note = fmt::format("{}", fmt::join(found.explanation, " "));
    const std::string cause = cause_of(trace.connection, trace.history, found.event);
    outbox_.send(Message::Kind::finding,
                 finding_name(trace.property, cause) + '\n' + formats::to_jsonl(trace));
    has_finding_[property] = true;
  }

  void report() {
    outbox_.send(Message::Kind::progress, progress_.text());
    progress_ = {.evidence = std::vector<Evidence>(progress_.evidence.size())};
    reported_at_ = clock_.seconds();
  }

  const Stopwatch clock_;
  const judge::Subject& subject_;
  const Slice& slice_;
  const Outbox& outbox_;
  std::unique_ptr<Controller> controller_;
  Examiner examiner_;
  SliceProgress progress_;
  Backlog backlog_;
  std::vector<bool> has_finding_;
  std::int64_t runs_ = 0;
  double polishing_seconds_;
  double loaded_at_ = 0;
  double reported_at_ = 0;
};

}  // namespace

std::string SliceProgress::text() const {
  std::string text = fmt::format("{} {:f} {:d}", runs, polishing_seconds, may_be_cut);
  for (const Evidence& shown : evidence) {
    text += fmt::format(" {} {}", shown.premise_met, shown.rounds);
  }
  return text;
}

SliceProgress SliceProgress::parse(const std::string& text) {
  SliceProgress progress;
  std::istringstream in{text};
  in >> progress.runs >> progress.polishing_seconds >> progress.may_be_cut;
  for (Evidence shown{progress.runs}; in >> shown.premise_met >> shown.rounds;) {
    progress.evidence.push_back(shown);
  }
  return progress;
}

void search_slice(const judge::Subject& subject, const Criteria& criteria, const Slice& slice,
                  const Outbox& outbox) {
  SliceSearch search{subject, criteria, slice, outbox};
  if (slice.engine == engine::libfuzzer) {
    search.with_libfuzzer();
  }
  search.with_rapidcheck();
}

}  // namespace cubicheck::campaign
