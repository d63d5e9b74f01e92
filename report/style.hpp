#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// How text is dressed for a terminal, a shell or XML.
namespace cubicheck {

enum class Tone : std::uint8_t { plain, good, bad, caution, strong };

struct Style {
  bool has_colour = false;

  [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
};

// A user's text with control characters made harmless.
[[nodiscard]] std::string printable(std::string_view text);

// Indented lines of at most 100 columns, each ending in a newline.
[[nodiscard]] std::string wrapped(std::string_view text, std::size_t indent);

// `cubicheck` and these words, quoted so that a shell passes them on unchanged.
[[nodiscard]] std::string command_line(const std::vector<std::string>& words);

// For element content and attribute values, in XML or HTML.
[[nodiscard]] std::string xml_escaped(std::string_view text);

}  // namespace cubicheck
