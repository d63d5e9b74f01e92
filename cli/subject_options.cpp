#include "cli/subject_options.hpp"

#include <fmt/core.h>

#include "adapters/external.hpp"
#include "base/errors.hpp"

namespace cubicheck {

Command SubjectOptions::group_in(const Command& command) const {
  return command.group(prefix == "--" ? "Subject" : "Second subject");
}

bool SubjectOptions::names_model() const {
  return !controller.empty() || idle_rule || shift_all_origins || no_rollback ||
         no_fast_convergence;
}

void SubjectOptions::add_to(const Command& command) {
  const Command group = group_in(command);
  group.choice(prefix + "controller", controller, {"cubic", "reno"},
               "The built-in model (default: cubic)");
  std::string names;
  for (const NamedIdleRule& rule : named_idle_rules) {
    names += fmt::format("{}, ", rule.name);
  }
  group.option(prefix + "idle-rule", "RULE", idle_rule,
               fmt::format("{}\nor an expression (default: {})", names, default_idle_rule));
  add_switches_to(command);
  group.option(prefix + "controller-cmd", "COMMAND", command_text,
               "Your controller, as a program that answers trace lines");
  group.option(prefix + "controller-lib", "FILE", library,
               "Your controller, as a library that implements cubicheck_controller.h");
}

void SubjectOptions::add_switches_to(const Command& command) {
  const Command group = group_in(command);
  group.flag(prefix + "shift-all-origins", shift_all_origins,
             "Apply the idle rule to the rollback's and HyStart++'s origins too");
  group.flag(prefix + "no-rollback", no_rollback, "Never undo a congestion event");
  group.flag(prefix + "no-fast-convergence", no_fast_convergence, "Turn fast convergence off");
}

judge::Subject SubjectOptions::subject(ModelOptions base) const {
  if (names_external()) {
    if (!command_text.empty() && !library.empty()) {
      throw InputError{
          fmt::format("give {0}controller-cmd or {0}controller-lib, not both", prefix)};
    }
    if (names_model()) {
      throw InputError{fmt::format(
          "{0}controller-{1} cannot be combined with {0}controller, {0}idle-rule or the other "
          "switches of the built-in model",
          prefix, library.empty() ? "cmd" : "lib")};
    }
    return library.empty() ? adapters::process_subject(command_text, crash_folder)
                           : adapters::library_subject(library, crash_folder);
  }
  if (!controller.empty()) {
    base.algorithm = controller == "reno" ? Algorithm::reno : Algorithm::cubic;
  } else if (idle_rule) {
    base.algorithm = Algorithm::cubic;
  }
  base.idle_rule = idle_rule.value_or(base.idle_rule);
  base.shift_all_origins |= shift_all_origins;
  base.rollback &= !no_rollback;
  base.fast_convergence &= !no_fast_convergence;
  return judge::model_subject(base);
}

judge::Subject SubjectOptions::subject_for(const Trace& trace, const std::string& path) const {
  if (!trace.model && controller.empty() && !idle_rule && !names_external()) {
    throw InputError{fmt::format(
        "{}: this is a trace of an external controller, and a trace never starts a program: name "
        "it with --controller-cmd or --controller-lib",
        path)};
  }
  // Reno's header names a rule that it never uses.
  const bool is_cubic = trace.model && trace.model->algorithm == Algorithm::cubic;
  return subject(is_cubic ? *trace.model : ModelOptions{.algorithm = Algorithm::reno});
}

}  // namespace cubicheck
