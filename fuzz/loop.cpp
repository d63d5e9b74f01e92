#include "fuzz/loop.hpp"

#include <rapidcheck.h>

#include "base/stopwatch.hpp"
#include "base/words.hpp"
#include "formats/corpus.hpp"
#include "fuzz/generators.hpp"
#include "fuzz/libfuzzer/driver.hpp"
#include "fuzz/libfuzzer/window_coverage.hpp"
#include "judge/deadline.hpp"

namespace cubicheck::fuzz {
namespace {

class Loop {
 public:
  Loop(const SearchOptions& options, const Trial& trial) : options_(options), trial_(trial) {}

  // The run's events, or null if it was the last.
  const History* step(const Schedule& schedule) {
    const History* history = nullptr;
    try {
      history = trial_(schedule);
    } catch (const judge::OutOfTime&) {
      return nullptr;
    }
    ++runs_;
    events_ += history != nullptr ? static_cast<std::int64_t>(history->size()) : 0;
    const double seconds = clock_.seconds();
    if (options_.progress) {
      options_.progress(runs_, seconds);
    }
    const bool has_work_left = options_.max_events == 0 || events_ < options_.max_events;
    return has_work_left && runs_ < options_.max_runs && seconds < options_.seconds ? history
                                                                                    : nullptr;
  }

  [[nodiscard]] std::int64_t runs() const { return runs_; }

 private:
  const SearchOptions& options_;
  const Trial& trial_;
  Stopwatch clock_;
  std::int64_t runs_ = 0;
  std::int64_t events_ = 0;
};

}  // namespace

SearchOptions with_default_budget(SearchOptions options, bool is_slow) {
  // A few seconds of a library, and a few times that of a Python program.
  if (options.max_events == 0 && !std::isfinite(options.seconds)) {
    options.max_events = is_slow ? 600'000 : 8'000'000;
  }
  return options;
}

std::int64_t search_with_rapidcheck(const SearchOptions& options, const Trial& trial,
                                    const Repertoire& repertoire) {
  std::mt19937_64 more{options.seed};
  const rc::Gen<Schedule> generator = schedules();
  rc::Random random{options.seed};
  Loop loop{options, trial};
  // Sizes from 20 to RapidCheck's nominal 100, in an order that mixes small with large.
  const auto size = [&] { return 20 + static_cast<int>(loop.runs() * 17 % 81); };
  while (loop.step(repertoire.added_to(generator(random.split(), size()).value(), more)) !=
         nullptr) {
  }
  return loop.runs();
}

void search_with_libfuzzer(const SearchOptions& options, const Trial& trial,
                           const Repertoire& repertoire, const LibFuzzerHooks& hooks) {
  const int layout =
      formats::corpus_layout(hooks.layout_of.empty() ? options.corpus : hooks.layout_of);
  std::vector<std::string> flags = libfuzzer_flags(options.seed, hooks.flags);
  if (!options.corpus.empty()) {
    flags.push_back(as_argument(options.corpus));
  }
  Loop loop{options, trial};
  drive_libfuzzer(flags, [&](std::span<const std::uint8_t> bytes) {
    // An exception must not unwind through libFuzzer.
    try {
      hooks.on_input(bytes);
      const Schedule schedule = repertoire.decoded(bytes, layout);
      if (const History* history = loop.step(schedule)) {
        cover_windows(*history, schedule.connection.mss);
      } else {
        hooks.finish(nullptr);
      }
    } catch (const std::exception& error) {
      hooks.finish(&error);
    }
  });
}

}  // namespace cubicheck::fuzz
