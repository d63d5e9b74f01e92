#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "judge/trace.hpp"
#include "properties/property.hpp"

namespace cubicheck {

// The flags that choose what a subject is judged by.
struct CriteriaOptions {
  std::vector<std::string> properties;
  std::optional<std::int64_t> rounds;
  std::string profile;
  bool strict = false;

  void add_to(const Command& command);

  [[nodiscard]] Criteria criteria(const judge::Subject& subject) const;
  // The flags, applied over the parameters in the header of `trace`, which was read from `path`.
  [[nodiscard]] Criteria criteria_for(const judge::Subject& subject, const Trace& trace,
                                      const std::string& path) const;

 private:
  [[nodiscard]] Criteria criteria(const judge::Subject& subject,
                                  const std::map<std::string, double>& recorded) const;
};

}  // namespace cubicheck
