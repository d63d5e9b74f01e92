#include <cstdio>
#include <exception>

#include "cli/command.hpp"

int main(int argc, char** argv) {
  try {
    return cubicheck::run_program(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "cubicheck: %s\n", error.what()));
    return cubicheck::exit_status::bad_input;
  }
}
