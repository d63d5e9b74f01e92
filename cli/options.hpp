#pragma once

#include "cli/command.hpp"
#include "commands/outputs.hpp"

// The flags that several commands share.
namespace cubicheck {

void add_options(const Command& command, commands::SubjectFlags& flags);
// Only the switches of the model, for a command that chooses the rules itself.
void add_model_switches(const Command& command, commands::SubjectFlags& flags);
void add_options(const Command& command, commands::CriteriaFlags& flags);
// `--time`, `--seed` and `--runs`.
void add_options(const Command& command, commands::BudgetFlags& flags);
void add_options(const Command& command, commands::OutputFlags& flags);
// For a command that passes no verdict.
void add_json_option(const Command& command, commands::OutputFlags& flags);

}  // namespace cubicheck
