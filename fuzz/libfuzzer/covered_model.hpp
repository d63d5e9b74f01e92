#pragma once

#include <memory>

#include "model/controller.hpp"

namespace cubicheck {

// The model, compiled with coverage counters. It is the only instrumented code in the program, so
// libFuzzer is guided by the controller and not by the harness.
[[nodiscard]] std::unique_ptr<Controller> make_covered_model(const Variant& variant);

}  // namespace cubicheck
