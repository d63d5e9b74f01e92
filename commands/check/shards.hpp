#pragma once

#include <map>

#include "commands/check/options.hpp"
#include "commands/worker.hpp"
#include "fuzz/property_search.hpp"

// A budget of work is a fixed number of seeded shards for each engine. They share nothing, and the
// lowest shard's counterexample wins, so the result is the same however many run at once.
namespace cubicheck::commands {

// What each chosen engine found. `meanwhile` is called on this thread, as one of the jobs.
[[nodiscard]] std::map<std::string_view, fuzz::Searched> search_in_shards(
    const Case& judged, const CheckOptions& options, const std::function<void()>& meanwhile);

// How many things `options` allow at once.
[[nodiscard]] std::int64_t jobs_of(const CheckOptions& options);

[[noreturn]] void serve_shard(const Assignment& assignment);

}  // namespace cubicheck::commands
