#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/os/notebook.hpp"

// A user's code in this process can end it in ways that no handler sees, and with a status that
// would read as a verdict. So the process forks, and the parent only watches.
namespace cubicheck::os {

// An end that this program did not choose.
struct Mishap {
  // As a predicate: "crashed with signal 11".
  std::string cause;

  // Of the notebooks that were in a call or, if none was, of all that were open.
  std::vector<std::string> notes;
};

// Returns in a child, which carries on as the program, with the shelf for its notebooks. The parent
// passes signals on, and ends as the child does. After a mishap, or a call longer than `patience`,
// it prints what `report` returns and exits with status 2.
//
// Only the first call in a process forks, and no other thread may exist by then. Under a debugger
// nothing forks, and there is no shelf.
Shelf* supervise(std::chrono::seconds patience,
                 const std::function<std::string(const Mishap&)>& report);

// For use in `report`: runs `work` in a new, silent child, under the same supervision.
[[nodiscard]] std::optional<Mishap> try_in_child(std::chrono::seconds patience,
                                                 const std::function<void()>& work);

// `_exit`, by this program's own choice. So is `exit` on the main thread, outside any call.
[[noreturn]] void exit_at_once(int status);

}  // namespace cubicheck::os
