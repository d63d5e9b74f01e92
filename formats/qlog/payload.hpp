#pragma once

#include <string_view>
#include <vector>

#include "formats/qlog/record.hpp"
#include "formats/qlog/values.hpp"

namespace cubicheck::qlog {

// Reads the `data` of events into records, which borrow from it.
class PayloadReader {
 public:
  // `name` has no category. `unit` is the microseconds in one of the log's units of time.
  void read(std::string_view name, Value data, double unit, Record& record);

 private:
  void read_packet(Value data, Record& record);
  void read_acked_packets(Value data, Record& record);
  void read_frames(Value frames, Record& record);
  void read_frame(std::string_view type, Value frame, Record& record);
  void read_ack(Value frame, Record& record);
  void add_ranges(Value ranges, PathId path);
  void read_parameters(Value data, Record& record);

  double unit_ = 1;
  std::vector<AckRange> acked_;
  std::vector<Offset> offsets_;
};

}  // namespace cubicheck::qlog
