// `zoo-controller NAME` serves one specimen to --controller-cmd. Without a name it lists them.

#include <fmt/core.h>

#include <cstdio>
#include <iostream>
#include <string>

#include "formats/trace_header.hpp"
#include "formats/trace_reader.hpp"
#include "zoo/rfc_controller.hpp"

namespace cubicheck::zoo {
namespace {

void serve(const Specimen& specimen) {
  RfcController controller{specimen};
  formats::EventReader reader;
  for (std::string text; std::getline(std::cin, text); std::cout << std::endl) {
    const json::Value line = json::parse_object(text);
    if (line.contains("format")) {
      reader = {};
      std::cout << fmt::format(R"({{"cwnd":{},"events":["ecn","persistent-congestion"]}})",
                               controller.start(formats::read_header(line).connection).cwnd.value);
    } else {
      std::cout << fmt::format(R"({{"cwnd":{}}})", controller.on(reader.read(line)).cwnd.value);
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
