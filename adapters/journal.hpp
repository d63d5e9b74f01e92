#pragma once

#include <string>
#include <string_view>

#include "base/os/notebook.hpp"
#include "judge/trace.hpp"

namespace cubicheck::adapters {

// A user's controller, as a report of its failure needs it.
struct Origin {
  // The path or the command.
  std::string name;
  // The option that selects it.
  std::string flag;
  std::string crash_folder;
  // Of a library that is named for its source: where it is.
  std::string file;
};

// What a controller has been told in its current connection, and what it has answered. It is
// written before each call, so it holds the event that the controller does not survive.
class Journal {
 public:
  struct Contents {
    Origin origin;
    // False until a connection starts.
    bool is_open = false;
    Trace trace;
  };

  Journal(Origin origin, os::Shelf* shelf);

  void start(const Connection<>& connection);
  void add(Features features);
  void add(const Event& event);
  // The answer to the latest event. One that has none repeats the answer before it.
  void add(const Observation<>& seen);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] os::Notebook& notebook() { return notebook_; }

  // The first `most_events` of a notebook's text.
  [[nodiscard]] static Contents read(std::string_view text, std::size_t most_events);

 private:
  void write_origin();

  Origin origin_;
  os::Notebook notebook_;
  Time now_;
  Packet last_sent_;
};

}  // namespace cubicheck::adapters
