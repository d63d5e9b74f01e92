#include <fmt/format.h>

#include "properties/property.hpp"
#include "report/manual.hpp"

namespace cubicheck {
namespace {

// Text that roff leaves as it is, even at the start of a line.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    if (c == '\n') {
      out += "\n\\&";
    } else if (c == '\\' || c == '\'' || c == '-') {
      out += c == '-' ? "\\-" : fmt::format("\\({}", c == '\'' ? "aq" : "rs");
    } else {
      out += c;
    }
  }
  return out;
}

std::string man_entry(std::string_view bold, std::string_view italic, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(bold),
                     bold.empty() || italic.empty() ? "" : " ", roff(italic), roff(text));
}

std::string man_usage(const CommandManual& command, const std::string& words) {
  std::string usage = words + " [OPTIONS]";
  for (const OptionManual& argument : command.arguments) {
    const std::string name = argument.value + (argument.is_repeated ? "..." : "");
    usage += argument.is_required ? " " + name : " [" + name + "]";
  }
  return usage;
}

std::string man_section(const CommandManual& command, const std::string& words) {
  std::string text;
  for (const CommandManual& below : command.commands) {
    text += man_section(below, words + " " + below.name);
  }
  if (!command.commands.empty()) {
    return text;
  }
  text = fmt::format(".SS \"{}\"\n{}.\n", roff(man_usage(command, words)), roff(command.summary));
  for (const OptionManual& argument : command.arguments) {
    text += man_entry({}, argument.value, argument.help);
  }
  for (const OptionManual& option : command.options) {
    if (option.names.back() != "--help") {
      text += man_entry(fmt::format("{}", fmt::join(option.names, ", ")), option.value,
                        option.help + (option.is_required ? " (required)" : ""));
    }
  }
  return command.footer.empty() ? text
                                : fmt::format("{}.PP\n.EX\n{}\n.EE\n", text, roff(command.footer));
}

}  // namespace

std::string man_page(const CommandManual& program) {
  std::string properties;
  for (const Property& property : catalogue()) {
    properties += man_entry(property.name, property.severity == Severity::error ? "" : "(warning)",
                            property.statement);
  }
  return fmt::format(R"(.\" -*- coding: utf-8 -*-
.TH CUBICHECK 1 "" cubicheck "User Commands"
.nh
.ad l
.SH NAME
cubicheck \- model checker and fuzzer for congestion controllers
.SH SYNOPSIS
\fBcubicheck\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.br
\fBcubicheck\fR [\fICOMMAND\fR] \fB\-\-help\fR
.br
\fBcubicheck \-\-version\fR
.SH DESCRIPTION
{}
Results go to standard output, progress and errors to standard error.
.PP
{}
.SH COMMANDS
{}.SH PROPERTIES
{}.SH ENVIRONMENT
{}.SH SEE ALSO
The manual, in \fIshare/doc/cubicheck\fR under the installation's prefix.
)",
                     roff(program.summary), roff(program.footer),
                     man_section(program, program.name), properties,
                     man_entry("NO_COLOR", {}, "Turns colour off."));
}

}  // namespace cubicheck
