#include "commands/diagnose/log_analysis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "commands/diagnose/flow_credit.hpp"
#include "commands/diagnose/path_analysis.hpp"

namespace cubicheck::diagnose {
namespace {

// Keeps the memory flat, however many connections there are.
void drop_unwanted_details(Diagnoses& results) {
  std::vector<Diagnosis*> detailed;
  for (Diagnosis& connection : results.connections) {
    if (connection.trace || !connection.plot.empty()) {
      detailed.push_back(&connection);
    }
  }
  std::stable_sort(detailed.begin(), detailed.end(),
                   [](const Diagnosis* a, const Diagnosis* b) { return is_worse(*a, *b); });
  std::size_t traces = 0;
  std::size_t plots = 0;
  for (Diagnosis* connection : detailed) {
    if (connection->trace && ++traces > 1) {
      connection->trace.reset();
    }
    if (!connection->plot.empty() && ++plots > max_plots_kept) {
      connection->plot = std::vector<WindowPoint>{};
    }
  }
}

}  // namespace

class ConnectionAnalysis {
 public:
  explicit ConnectionAnalysis(const DiagnoseOptions& options) : options_(options) {}

  void observe(const qlog::Record& record) {
    first_ = std::min(first_, record.time);
    last_ = std::max(last_, record.time);
    if (record.kind != qlog::Record::Kind::other || !record.congestion_state.empty()) {
      acknowledge(record);
      path(record.path).observe(now(), record);
    }
    if (credit_.observe(record)) {
      for (auto& [id, analysis] : paths_) {
        analysis.on_flow_blocked();
      }
    }
  }

  [[nodiscard]] Diagnosis finish() {
    if (paths_.empty()) {
      paths_.try_emplace(0, 0, options_);
    }
    std::vector<Diagnosis> parts;
    parts.reserve(paths_.size());
    for (auto& [id, analysis] : paths_) {
      parts.push_back(analysis.finish(now()));
    }
    // A path that was only probed says nothing of the connection.
    std::stable_sort(parts.begin(), parts.end(), [](const Diagnosis& a, const Diagnosis& b) {
      const auto weight = [](const Diagnosis& part) {
        return std::tuple{part.stall ? part.stall->duration().value : 0, part.max_cwnd.has_value(),
                          part.packets_sent};
      };
      return weight(a) > weight(b);
    });
    Diagnosis whole = std::move(parts[0]);
    for (std::size_t i = 1; i < parts.size(); ++i) {
      include(parts[i], whole);
    }
    whole.paths = parts.size();
    whole.duration = std::max(last_ - first_, Time{});
    return whole;
  }

 private:
  [[nodiscard]] Time now() const { return std::max(last_, Time{}); }

  void acknowledge(const qlog::Record& record) {
    for (auto& [id, analysis] : paths_) {
      const auto is_its = [id = id](const qlog::AckRange& range) { return range.path == id; };
      if (std::any_of(record.acked.begin(), record.acked.end(), is_its)) {
        analysis.acknowledge(now(), record);
      }
    }
  }

  PathAnalysis& path(qlog::PathId id) {
    PathAnalysis& analysis = paths_.try_emplace(id, id, options_).first->second;
    if (paths_.size() > max_paths_in_connection) {
      throw InputError{
          fmt::format("a connection may have {} paths at most", max_paths_in_connection)};
    }
    return analysis;
  }

  static void include(const Diagnosis& part, Diagnosis& whole) {
    whole.packets_sent += part.packets_sent;
    whole.packets_lost += part.packets_lost;
    whole.losses_inferred += part.losses_inferred;
    if (part.max_cwnd) {
      whole.min_cwnd = std::min(*whole.min_cwnd, *part.min_cwnd);
      whole.max_cwnd = std::max(*whole.max_cwnd, *part.max_cwnd);
    }
    for (LogFinding finding : part.findings) {
      finding.message = fmt::format("Path {}: {}", part.path, finding.message);
      whole.findings.push_back(std::move(finding));
    }
  }

  const DiagnoseOptions& options_;
  std::map<qlog::PathId, PathAnalysis> paths_;
  FlowCredit credit_;
  Time first_ = max_time;
  Time last_ = Time{} - max_time;
};

LogAnalysis::LogAnalysis(std::string file, Diagnoses& results)
    : file_(std::move(file)), results_(results) {}

LogAnalysis::~LogAnalysis() = default;

void LogAnalysis::on_trace(const qlog::TraceHeader& header) {
  finish_trace();
  if (finished_ >= max_connections_in_file) {
    throw InputError{
        fmt::format("a file may have {} connections at most", max_connections_in_file)};
  }
  vantage_point_ = header.vantage_point;
  connections_.push_back(std::make_unique<ConnectionAnalysis>(results_.options));
}

void LogAnalysis::on_record(const qlog::Record& record) {
  connection_of(record.group).observe(record);
}

// Events with no group belong with the first group.
ConnectionAnalysis& LogAnalysis::connection_of(std::string_view group) {
  if (group.empty()) {
    return *connections_[0];
  }
  if (const auto known = groups_.find(group); known != groups_.end()) {
    return *known->second;
  }
  if (groups_.size() == max_connections_in_trace) {
    throw InputError{
        fmt::format("a trace may have {} group_ids at most", max_connections_in_trace)};
  }
  if (!groups_.empty()) {
    connections_.push_back(std::make_unique<ConnectionAnalysis>(results_.options));
  }
  return *groups_.emplace(group, connections_.back().get()).first->second;
}

void LogAnalysis::finish_trace() {
  for (const std::unique_ptr<ConnectionAnalysis>& connection : connections_) {
    Diagnosis diagnosis = connection->finish();
    diagnosis.file = file_;
    diagnosis.index = ++finished_;
    diagnosis.vantage_point = vantage_point_;
    results_.connections.push_back(std::move(diagnosis));
  }
  connections_.clear();
  groups_.clear();
  if (results_.options.keeps_trace || results_.options.keeps_plots) {
    drop_unwanted_details(results_);
  }
}

}  // namespace cubicheck::diagnose
