#pragma once

#include "smt/code/driver.hpp"

namespace cubicheck::smt::code {

// Sets the layout. All memory is first taken to be constant, and each turn is run until none
// changes anything more. Throws Refusal.
void find_layout(Setting& setting);

}  // namespace cubicheck::smt::code
