#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commands/selection.hpp"
#include "fuzz/search_options.hpp"

// What the requests of all commands share.
namespace cubicheck::commands {

namespace exit_status {
inline constexpr int success = 0;
inline constexpr int violation = 1;
inline constexpr int bad_input = 2;
inline constexpr int inconclusive = 3;
}  // namespace exit_status

// Hears a line on what is happening now. May be empty.
using Progress = std::function<void(std::string_view)>;

struct BudgetFlags {
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> runs;
  std::optional<double> seconds;

  [[nodiscard]] SearchOptions search_options() const;
};

struct OutputFlags {
  bool json = false;
  bool verbose = false;
  std::string junit;
  std::string html;
};

// What cubicheck reads, and so must not lose.
enum class FileKind : std::uint8_t { other, trace, qlog, toml, campaign, program, compressed };

struct Output {
  // Empty if it was not asked for.
  std::string path;
  FileKind kind = FileKind::other;
};

// Fails, before any work is done, unless each output can be written without replacing an input,
// another output, or a file that cubicheck reads and that is not of the output's own kind.
void require_safe(const OutputFlags& flags, std::vector<Output> more,
                  std::vector<std::string> inputs, const Selection& selection = {});

}  // namespace cubicheck::commands
