#include "report/style.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace cubicheck {

std::string Style::paint(Tone tone, std::string_view text) const {
  constexpr std::array codes{"0", "32", "1;31", "33", "1"};
  if (!has_colour || tone == Tone::plain || text.empty()) {
    return std::string{text};
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t width = 100 - indent;
  std::string result;
  while (!text.empty()) {
    std::size_t end = text.size() <= width ? text.size() : text.rfind(' ', width);
    end = end == std::string_view::npos ? std::min(text.find(' '), text.size()) : end;
    result += fmt::format("{:{}}{}\n", "", indent, printable(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

std::string xml_escaped(std::string_view text) {
  // A file name need not be UTF-8, but the document must be.
  using nlohmann::json;
  auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
                   .get<std::string>();
  // XML 1.0 §2.2 has no U+FFFE or U+FFFF, so they become U+FFFD.
  for (const std::string_view banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = valid.find(banned, at)) != std::string::npos;) {
      valid[at + 2] = '\xBD';
    }
  }
  std::string result;
  for (const char c : valid) {
    if (std::string_view{"<>&\"'\n"}.find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

}  // namespace cubicheck
