#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "commands/diagnose/diagnose.hpp"
#include "formats/qlog/record.hpp"

namespace cubicheck::diagnose {

class ConnectionAnalysis;

// Sorts one file's records into connections and paths, and adds their diagnoses to `results`.
class LogAnalysis final : public qlog::Sink {
 public:
  LogAnalysis(std::string file, Diagnoses& results);
  ~LogAnalysis() override;

  void on_trace(const qlog::TraceHeader& header) override;
  void on_record(const qlog::Record& record) override;
  void on_warning(const std::string& warning) override { results_.warnings.push_back(warning); }
  // Call it after the last record.
  void finish_trace();

 private:
  [[nodiscard]] ConnectionAnalysis& connection_of(const qlog::Record& record);
  // Null if `first`, the first record of its group, opens a new connection.
  [[nodiscard]] ConnectionAnalysis* renamed_by(const qlog::Record& first);

  std::string file_;
  Diagnoses& results_;
  std::size_t finished_ = 0;
  std::string vantage_point_;
  // Those of the current trace, in order of appearance.
  std::vector<std::unique_ptr<ConnectionAnalysis>> connections_;
  std::map<std::string, ConnectionAnalysis*, std::less<>> groups_;
};

}  // namespace cubicheck::diagnose
