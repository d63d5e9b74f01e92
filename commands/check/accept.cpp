#include "commands/check/accept.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/errors.hpp"
#include "base/os/files.hpp"
#include "commands/check/view.hpp"
#include "commands/views/design.hpp"
#include "formats/profile_file.hpp"

namespace cubicheck::commands {
namespace {

// An entry covers one set of circumstances, and search then goes on to the next.
constexpr int max_passes = 20;
// A fault has rare consequences, which one seed misses and next week's finds.
constexpr int clean_seeds_wanted = 4;

Selection under_profile_at(const std::string& path, Selection selection) {
  std::error_code absent;
  CriteriaFlags flags = selection.flags;
  if (std::filesystem::exists(path, absent)) {
    if (!flags.profile.empty() && !std::filesystem::equivalent(path, flags.profile, absent)) {
      throw InputError{
          fmt::format("{}: --accept adds to this profile, but --profile names another", path)};
    }
    flags.profile = path;
    return select(selection.subject, flags, selection.crash_folder);
  }
  // A profile that declared nothing would judge by the RFC's design, not the one just measured.
  if (flags.profile.empty()) {
    selection.profile_text = formats::profile_text(open_case(selection).criteria);
  }
  selection.flags.profile = path;
  return selection;
}

std::vector<Known> errors_as_known(const Report& report) {
  std::vector<Known> known;
  for (const std::vector<const Result*>& group : report.by_property()) {
    if (const Result& best = strongest(group);
        best.counterexample && best.property.severity == Severity::error) {
      // Minimizing joins ACKs, so nearly every trace drains the flight, whatever its fault needs.
      const auto when = static_cast<Circumstances>(best.counterexample->circumstances &
                                                   ~circumstance::after_drain);
      known.push_back({std::string{best.property.name}, when, reason_to_fill_in});
    }
  }
  return known;
}

}  // namespace

report::Document accept_findings(Selection selection, const std::string& path,
                                 const CheckOptions& options) {
  os::require_writable_file(path);
  selection = under_profile_at(path, selection);
  CheckOptions seeded = options;
  std::vector<Known> added;
  for (int pass = 0, clean = 0; pass < max_passes && clean < clean_seeds_wanted; ++pass) {
    const std::vector<Known> known = errors_as_known(check(open_case(selection), seeded));
    selection.profile_text = formats::with_known(selection.profile_text, known);
    added.insert(added.end(), known.begin(), known.end());
    clean = known.empty() ? clean + 1 : 0;
    // An entry steers the search, so the user's own seed must come again after the last one.
    const bool is_last = clean == clean_seeds_wanted - 1;
    seeded.search.seed = options.search.seed + (is_last ? 0 : static_cast<std::uint64_t>(pass) + 1);
  }

  report::Document document = view(check(open_case(selection), options));
  add_design(document, open_case(selection).criteria);
  if (std::error_code absent; !added.empty() || !std::filesystem::exists(path, absent)) {
    document.attachments[path] = selection.profile_text;
  }
  document.notices.push_back(fmt::format("{}: added {}{}", path,
                                         counted(std::ssize(added), "known finding"),
                                         added.empty() ? "" : "; fill in the reasons"));
  for (const Known& known : added) {
    if (known.when == 0) {
      document.warnings.push_back(
          fmt::format("{} is violated in no particular circumstances, so its entry hides any other "
                      "fault in it; an --against- subject would not",
                      known.property));
    }
  }
  return document;
}

}  // namespace cubicheck::commands
