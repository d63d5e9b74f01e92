#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cubicheck::judge {

// The code of a library that was built with coverage. Any other has no counters.
struct InstrumentedCode {
  struct Function {
    std::string name;
    // Its entry, and then its other edges.
    std::size_t first_edge = 0;
    std::size_t edges = 0;
  };

  // One for each edge, which the library raises as it runs.
  std::span<const std::uint8_t> counters;
  // The user's own, and not those of a standard library.
  std::vector<Function> functions;
};

// How much of the user's code a search reached.
struct Coverage {
  std::size_t functions = 0;
  std::size_t edges = 0;
  std::size_t edges_reached = 0;
  std::vector<std::string> never_entered;
};

// `reached` is not 0 for each edge that was taken.
[[nodiscard]] Coverage coverage_of(const InstrumentedCode& code,
                                   std::span<const std::uint8_t> reached);

// Adds to `reached` the edges that `counters` show.
void note_reached(std::vector<std::uint8_t>& reached, std::span<const std::uint8_t> counters);

}  // namespace cubicheck::judge
