// What the build runs to make the man page and the shell completion.

#include <memory>

#include "base/os/files.hpp"
#include "cli/command.hpp"
#include "report/manual.hpp"

namespace cubicheck {
namespace {

void define_describe(const Command& program) {
  struct Files {
    std::string man;
    std::string bash;
  };
  const auto files = std::make_shared<Files>();
  const Command command = program.internal_subcommand("describe");
  command.argument("MAN", files->man, "Where the man page goes");
  command.argument("BASH", files->bash, "Where the completion for bash goes");
  command.action([files, program] {
    os::write_file(files->man, man_page(program.manual()));
    os::write_file(files->bash, bash_completion(program.manual()));
    return exit_status::success;
  });
}

const Registration describe_command{1000, define_describe};

}  // namespace
}  // namespace cubicheck
