#include "check/campaign/libfuzzer.hpp"

#include <fmt/core.h>

#include <charconv>

#include "fuzz/libfuzzer/covered_model.hpp"
#include "fuzz/libfuzzer/driver.hpp"

namespace cubicheck::campaign {

std::vector<std::string> libfuzzer_flags(const std::vector<std::string>& more) {
  std::vector<std::string> flags{fmt::format("-max_len={}", max_fuzz_input_bytes),
                                 "-len_control=0",
                                 "-reload=0",
                                 "-print_funcs=0",
                                 "-timeout=0",
                                 "-rss_limit_mb=0",
                                 "-report_slow_units=1000000"};
  for (const char* name : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz"}) {
    flags.push_back(fmt::format("-handle_{}=0", name));
  }
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

std::unique_ptr<Controller> covered_controller(const Subject& subject) {
  return subject.model ? make_covered_model(variant_of(*subject.model)) : subject.make();
}

std::int64_t number_after(std::string_view marker, std::string_view log) {
  std::int64_t number = 0;
  if (const std::size_t place = log.rfind(marker); place != std::string_view::npos) {
    std::from_chars(log.data() + place + marker.size(), log.data() + log.size(), number);
  }
  return number;
}

}  // namespace cubicheck::campaign
