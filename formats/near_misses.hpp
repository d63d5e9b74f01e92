#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json_fields.hpp"

namespace cubicheck::formats {

// Readers pass over keys that they do not know, so that files may carry more than we read. A slip
// in a key that we do know would pass too, and its default would be judged in silence.
class NearMisses {
 public:
  // Notes each key of `object` that is close to one of `known` that it lacks, once a file.
  void check(const json::Value& object, const std::vector<std::string_view>& known);

  // A sentence for each that was noted since the last call.
  [[nodiscard]] std::vector<std::string> take();

 private:
  std::set<std::string> noted_;
  std::vector<std::string> sentences_;
};

}  // namespace cubicheck::formats
