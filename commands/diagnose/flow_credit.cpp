#include "commands/diagnose/flow_credit.hpp"

#include <algorithm>

namespace cubicheck::diagnose {

bool FlowCredit::observe(const qlog::Record& record) {
  using Kind = qlog::Record::Kind;
  bool is_at_limit = record.is_flow_blocked;
  for (const qlog::Offset& offset : record.offsets) {
    if (record.kind == Kind::sent) {
      is_at_limit |= use(offset);
    } else if (record.kind == Kind::parameters && offset.stream) {
      initial_limits_.at(static_cast<std::size_t>(*offset.stream)) = offset.bytes;
    } else {
      Credit& credit = offset.stream ? stream(*offset.stream) : connection_;
      credit.limit = std::max(credit.limit.value_or(Bytes{}), offset.bytes);
    }
  }
  return is_at_limit;
}

FlowCredit::Credit& FlowCredit::stream(std::int64_t id) {
  // The oldest have most likely finished.
  constexpr std::size_t streams_remembered = 1'024;
  if (streams_.size() > streams_remembered) {
    streams_.erase(streams_.begin());
  }
  return streams_[id];
}

bool FlowCredit::use(const qlog::Offset& end) {
  Credit& credit = stream(end.stream.value_or(0));
  if (end.bytes <= credit.used) {
    return false;
  }
  connection_.used = std::min(connection_.used + end.bytes - credit.used, Bytes{max_time.value});
  credit.used = end.bytes;
  const bool is_at_stream_limit =
      credit.limit ? credit.used == *credit.limit
                   : std::count(initial_limits_.begin(), initial_limits_.end(), credit.used) > 0;
  return is_at_stream_limit || (connection_.limit && connection_.used == *connection_.limit);
}

}  // namespace cubicheck::diagnose
