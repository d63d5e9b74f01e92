#include "formats/profile_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/errors.hpp"
#include "base/words.hpp"
#include "formats/text_file.hpp"

namespace cubicheck::formats {
namespace {

class ProfileReader {
 public:
  explicit ProfileReader(const std::string& name) : name_(name) {}

  Profile read(const toml::table& document) {
    // A later version's keys would be unknown, which is not the cause.
    for (const auto& [key, node] : document) {
      if (same_word(key.str(), "version") && node.value_exact<std::int64_t>() != profile_version) {
        refuse(node, fmt::format("this cubicheck reads only version = {}", profile_version));
      }
    }
    for (const auto& [key, node] : document) {
      if (!same_word(key.str(), "version")) {
        read_table(key.str(), node);
      }
    }
    return profile_;
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    throw InputError{fmt::format("{}:{}: {}", name_, node.source().begin.line, cause)};
  }

  void read_table(std::string_view name, const toml::node& node) {
    const bool is_parameters = same_word(name, "parameters");
    const bool is_waivers = same_word(name, "waivers");
    if (!node.is_table() || !(is_parameters || is_waivers || same_word(name, "warnings"))) {
      refuse(node, fmt::format(R"("{:.60}" is not one of the tables [parameters], [warnings] and )"
                               "[waivers], or is not under one",
                               name));
    }
    for (const auto& [key, value] : *node.as_table()) {
      if (is_parameters) {
        read_parameter(key.str(), value);
      } else {
        read_reason(key.str(), value, is_waivers ? profile_.waivers : profile_.warnings);
      }
    }
  }

  // The entry of `known` that `key` names, which no earlier key did.
  template <class Entries>
  const auto& look_up(const Entries& known, std::string_view what, std::string_view key,
                      const toml::node& node) {
    std::string names;
    for (const auto& entry : known) {
      if (same_word(key, entry.name)) {
        if (!named_.insert(entry.name).second) {
          refuse(node, fmt::format(R"("{}" is given twice)", entry.name));
        }
        return entry;
      }
      names += fmt::format("\n  {}", entry.name);
    }
    refuse(node, fmt::format(R"(unknown {} "{:.60}". Use one of:{})", what, key, names));
  }

  void read_parameter(std::string_view key, const toml::node& node) {
    const NamedParameter& parameter = look_up(named_parameters(), "parameter", key, node);
    const bool is_switch = parameter.kind == NamedParameter::Kind::boolean;
    const std::optional<double> value =
        node.is_boolean() ? static_cast<double>(node.value_or(false)) : node.value<double>();
    if (!value || is_switch != node.is_boolean()) {
      refuse(node, fmt::format(R"("{}" must be {}, without quotes)", parameter.name,
                               is_switch ? "true or false" : "a number"));
    }
    profile_.parameters[std::string{parameter.name}] = *value;
    try {
      static_cast<void>(from_named(profile_.parameters));
    } catch (const std::out_of_range& error) {
      refuse(node, error.what());
    }
  }

  void read_reason(std::string_view key, const toml::node& node,
                   std::map<std::string, std::string>& reasons) {
    const Property& property = look_up(catalogue(), "property", key, node);
    const std::string reason = node.value_exact<std::string>().value_or("");
    if (reason.find_first_not_of(" \t\r\n") == std::string::npos) {
      refuse(node, fmt::format(R"(give the reason, as in {} = "why this is acceptable")", key));
    }
    reasons[std::string{property.name}] = reason;
  }

  const std::string& name_;
  Profile profile_;
  std::set<std::string_view> named_;
};

}  // namespace

Profile parse_profile(std::string_view text, const std::string& name) {
  if (text.size() > max_profile_bytes) {
    throw InputError{
        fmt::format("{}: a profile may have {} KiB at most", name, max_profile_bytes >> 10U)};
  }
  try {
    Profile profile = ProfileReader{name}.read(toml::parse(text));
    if (const auto reno = profile.parameters.find("reno");
        reno != profile.parameters.end() && reno->second != 0) {
      // RFC 9002 §7.3.2.
      profile.parameters.try_emplace("beta", 0.5);
    }
    return profile;
  } catch (const toml::parse_error& error) {
    throw InputError{fmt::format("{}:{}: {}\nA profile is TOML in UTF-8.", name,
                                 error.source().begin.line, error.description())};
  }
}

Profile read_profile_file(const std::string& path) {
  return parse_profile(read_text_start(path, max_profile_bytes + 1), path);
}

}  // namespace cubicheck::formats
