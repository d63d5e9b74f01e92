// `zoo-controller NAME` serves one specimen to --controller-cmd, and with `--profile` after the
// name prints its profile. Without a name it lists them.

#include <fmt/core.h>

#include <cstdio>
#include <iostream>
#include <string>

#include "formats/event_reader.hpp"
#include "formats/trace_header.hpp"
#include "zoo/rfc_controller.hpp"

namespace cubicheck::zoo {
namespace {

std::string members_of(const Observation<>& seen, const Design& design) {
  const auto or_null = [](const auto& maybe) {
    return maybe.is_set ? std::to_string(maybe.value.value) : "null";
  };
  const std::string state = fmt::format(R"(,"ssthresh":{},"recovery_start":{})",
                                        or_null(seen.ssthresh), or_null(seen.recovery_start));
  return fmt::format(R"("cwnd":{}{})", seen.cwnd.value, design.shows_state ? state : "");
}

void serve(const Specimen& specimen) {
  RfcController controller{specimen};
  formats::EventReader reader;
  for (std::string text; std::getline(std::cin, text); std::cout << std::endl) {
    const json::Value line = json::parse_object(text);
    if (line.contains("format")) {
      reader = formats::EventReader{};
      std::cout << fmt::format(
          R"({{{},"events":["ecn","persistent-congestion"]}})",
          members_of(controller.start(formats::read_header(line).connection), specimen.design));
    } else {
      std::cout << '{' << members_of(controller.on(reader.read(line)), specimen.design) << '}';
    }
  }
}

}  // namespace
}  // namespace cubicheck::zoo

int main(int argc, char** argv) try {
  using namespace cubicheck::zoo;
  std::ios::sync_with_stdio(false);
  if (argc == 1) {
    for (const Specimen& specimen : specimens()) {
      fmt::print("{}\n", specimen.name);
    }
    return 0;
  }
  const Specimen* specimen = find_specimen(argv[1]);
  if (specimen != nullptr && argc == 3 && std::string_view{argv[2]} == "--profile") {
    fmt::print("{}", specimen->profile());
    return 0;
  }
  if (argc > 2 || specimen == nullptr) {
    fmt::print(stderr, "Give the name of one specimen, or no argument to list them.\n");
    return 2;
  }
  serve(*specimen);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
