#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fuzz/repertoire.hpp"
#include "fuzz/search_options.hpp"
#include "network/history.hpp"
#include "network/schedule.hpp"
#include "properties/monitor_set.hpp"

// The one search loop: an engine draws schedules, and a trial runs them, until the budget is spent.
namespace cubicheck::fuzz {

// Runs a schedule and returns its events. Null ends the search, and so does judge::OutOfTime.
using Trial = std::function<const History*(const Schedule&)>;

// `options`, with a budget of work unless they set their own limit on work or time.
[[nodiscard]] SearchOptions with_default_budget(SearchOptions options, bool is_slow,
                                                const Parameters& design = {});

// Where a trial keeps the results of its latest run, if it judges properties. They guide the
// search.
using Results = std::span<const RunResult>;

// Returns how many runs it made.
std::int64_t search_with_rapidcheck(const SearchOptions& options, const Trial& trial,
                                    const Repertoire& repertoire = {}, Results results = {});

struct LibFuzzerHooks {
  // libFuzzer's own, such as more corpus folders. They come before `options.corpus`.
  std::vector<std::string> flags;
  // Hears each input before it runs.
  std::function<void(std::span<const std::uint8_t>)> on_input = [](auto /*bytes*/) {};
  // libFuzzer never returns, so the end of a search is the end of the process. This is called then,
  // with what the trial threw, if anything, and must not return.
  std::function<void(const std::exception*)> finish;
};

[[noreturn]] void search_with_libfuzzer(const SearchOptions& options, const Trial& trial,
                                        const Repertoire& repertoire, Results results,
                                        const LibFuzzerHooks& hooks);

}  // namespace cubicheck::fuzz
