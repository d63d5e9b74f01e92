#pragma once

#include <memory>

#include "judge/subject.hpp"
#include "smt/induction.hpp"

namespace cubicheck::smt::quiche {

// The built-in model. Its formulas come from running its own templates on symbols.
[[nodiscard]] std::unique_ptr<ModelledSubject> subject_of(const ModelOptions& model);

}  // namespace cubicheck::smt::quiche
