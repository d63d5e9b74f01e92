#include <malloc.h>

#include <cstdio>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "commands/worker.hpp"

int main(int argc, char** argv) {
  using namespace cubicheck;
  // Left to itself, glibc keeps the buffers that a long trace has outgrown: a tenth of the peak.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  const auto fail = [](const char* cause) {
    clear_progress();
    static_cast<void>(std::fprintf(stderr, "cubicheck: %s\n", cause));
    return commands::exit_status::bad_input;
  };
  try {
    commands::serve_if_asked({argv + 1, argv + argc});
    return run_program(argc, argv);
  } catch (const std::bad_alloc&) {
    return fail(
        "out of memory: the input needs more than this process may use. Raise the limit, or give a "
        "smaller input");
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}
