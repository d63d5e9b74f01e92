#include "commands/campaign/libfuzzer.hpp"

#include <charconv>

namespace cubicheck::campaign {

std::int64_t number_after(std::string_view marker, std::string_view log) {
  std::int64_t number = 0;
  if (const std::size_t place = log.rfind(marker); place != std::string_view::npos) {
    std::from_chars(log.data() + place + marker.size(), log.data() + log.size(), number);
  }
  return number;
}

}  // namespace cubicheck::campaign
