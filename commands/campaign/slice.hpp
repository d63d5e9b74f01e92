#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "commands/campaign/ledger.hpp"
#include "commands/campaign/worker.hpp"
#include "judge/subject.hpp"
#include "properties/property.hpp"

namespace cubicheck::campaign {

// Of a worker's time, what may go to minimizing violations of properties that have a finding.
inline constexpr double polishing_share = 0.2;

// A few seconds of one engine, in a process of its own, so that memory cannot build up.
struct Slice {
  std::string_view engine;
  std::uint64_t seed = 0;
  std::int64_t max_runs = 0;
  // Counted from when the corpus is loaded, and from the start.
  double seconds = 0;
  double seconds_to_deadline = 0;
  // How far earlier slices went over the polishing share.
  double polishing_debt = 0;
  // The properties that have a finding.
  std::set<std::string> violated;
  // libFuzzer starts from the entries of `corpus` and writes new ones to `scratch`.
  std::string corpus;
  std::int64_t corpus_entries = 0;
  std::string scratch;
};

// Since the last one. A run counts only once its new findings have been sent.
struct SliceProgress {
  std::int64_t runs = 0;
  double polishing_seconds = 0;
  // Whether it is about to polish, so that nothing is lost by stopping it.
  bool may_be_cut = false;
  // In the criteria's order.
  std::vector<Evidence> evidence;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static SliceProgress parse(const std::string& text);
};

// Sends progress, and each finding as its file name, a newline and its trace. Ends the process.
[[noreturn]] void search_slice(const judge::Subject& subject, const Criteria& criteria,
                               const Slice& slice, const Outbox& outbox);

}  // namespace cubicheck::campaign
