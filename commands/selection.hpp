#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/journal.hpp"
#include "judge/profile.hpp"
#include "judge/trace.hpp"

// From what a user says, to a subject and its criteria.
namespace cubicheck::commands {

// A model, a command or a library.
struct SubjectChoice {
  std::optional<ModelOptions> model;
  std::string command;
  std::string library;
  // What the library has just been compiled from, or the IR of the user's own build.
  std::vector<std::string> sources;
  std::vector<std::string> compile_flags;
  std::vector<std::string> ir;

  // Whether a proof can read a user's code.
  [[nodiscard]] bool has_code() const { return !sources.empty() || !ir.empty(); }
  [[nodiscard]] adapters::Origin origin(const std::string& crash_folder) const;

  // The command-line words that select it, each flag starting with `prefix`.
  [[nodiscard]] std::vector<std::string> arguments(const std::string& prefix = "--") const;
  // The files that it may be made of.
  [[nodiscard]] std::vector<std::string> files() const;
};

struct SubjectFlags {
  // What each flag starts with, for a command that has a second subject.
  std::string prefix = "--";
  std::string controller;
  std::optional<std::string> idle_rule;
  std::string command;
  std::string library;
  std::vector<std::string> sources;
  std::vector<std::string> compile_flags;
  std::vector<std::string> ir;
  bool shift_all_origins = false;
  bool no_rollback = false;
  bool no_fast_convergence = false;

  [[nodiscard]] bool is_given() const { return names_model() || names_external(); }
  // The flags, applied over `base`. Compiles any sources, and must then come before any library is
  // loaded: the supervisor that loading leaves behind has to reach the result too.
  [[nodiscard]] SubjectChoice choice(ModelOptions base = {}) const;
  // The flags, applied over the header of `trace`, which was read from `path`.
  [[nodiscard]] SubjectChoice choice_for(const Trace& trace, const std::string& path) const;

 private:
  [[nodiscard]] bool names_model() const;
  [[nodiscard]] bool names_external() const { return !external_flags().empty(); }
  // Those given of the flags that each name a user's controller.
  [[nodiscard]] std::vector<std::string> external_flags() const;
  void require_one_subject() const;
};

// `base` under an idle rule, or as Reno if that is the word.
[[nodiscard]] ModelOptions model_named(const std::string& rule, ModelOptions base = {});

struct CriteriaFlags {
  std::vector<std::string> properties;
  std::optional<std::int64_t> rounds;
  std::string profile;
  bool strict = false;
};

// All that another process needs to make the same case.
struct Selection {
  SubjectChoice subject;
  CriteriaFlags flags;
  // Where a user's controller that breaks leaves its input.
  std::string crash_folder = "counterexamples";
  std::string profile_text;
  std::map<std::string, double> recorded;
};

// A subject, and what it is judged by.
struct Case {
  judge::Subject subject;
  Criteria criteria;
  // The words that select the subject in a printed command.
  std::vector<std::string> arguments;
  // Unset for a subject that only this process can make.
  std::optional<Selection> selection;
  // What was odd about the input.
  std::vector<std::string> warnings;
};

// Reads the profile, once: it may be a pipe.
[[nodiscard]] Selection select(const SubjectChoice& subject, const CriteriaFlags& flags,
                               const std::string& crash_folder = "counterexamples");
[[nodiscard]] Profile profile_of(const Selection& selection);
// A case with no criteria yet.
[[nodiscard]] Case open_subject(const SubjectChoice& choice, const std::string& crash_folder);
// `seconds` is the command's budget of time, if it has one.
[[nodiscard]] Case open_case(const Selection& selection, std::optional<double> seconds = {});
// With the parameters in the header of `trace`, which was read from `path`.
[[nodiscard]] Case open_case_for(const Selection& selection, const Trace& trace,
                                 const std::string& path);

}  // namespace cubicheck::commands
