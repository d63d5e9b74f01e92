#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "commands/diagnose/controller_trial.hpp"
#include "commands/diagnose/diagnosis.hpp"

namespace cubicheck::diagnose {

inline constexpr std::size_t max_connections_in_trace = 4'096;
inline constexpr std::size_t max_connections_in_file = 100'000;
inline constexpr std::size_t max_paths_in_connection = 64;
inline constexpr std::size_t max_plots_kept = 12;

struct DiagnoseOptions {
  Parameters parameters;
  // Warnings fail too.
  bool strict = false;
  // For the worst connection that has one.
  bool keeps_trace = false;
  // For the `max_plots_kept` worst.
  bool keeps_plots = false;
  // Null unless the user named a controller. It needs `keeps_trace`.
  ControllerTrial* trial = nullptr;
  std::string controller;
  // The flags that a printed command needs.
  std::vector<std::string> arguments;
};

struct UnreadableLog {
  std::string file;
  std::string message;
};

struct Diagnoses {
  DiagnoseOptions options;
  // In the order of the files, and within each.
  std::vector<Diagnosis> connections;
  std::vector<UnreadableLog> unreadable;
  std::vector<std::string> warnings;

  // Worst first.
  [[nodiscard]] std::vector<const Diagnosis*> ranked() const;
  // Keeps the memory flat, however many connections there are.
  void drop_unwanted_details();
};

// `paths` are files, folders to search, or "-". A file that cannot be read does not stop the rest,
// but if no connection is found at all this throws InputError.
[[nodiscard]] Diagnoses diagnose_logs(const std::vector<std::string>& paths,
                                      const DiagnoseOptions& options);

}  // namespace cubicheck::diagnose
