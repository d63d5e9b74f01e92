#pragma once

#include "smt/code/reader/debug_types.hpp"

namespace cubicheck::smt::code::reader {

// A function in the plain form: each register holds one number or pointer, and the blocks are in
// an order in which only a loop goes back.
[[nodiscard]] Object describe(const llvm::Function& function, Symbols& symbols, DebugTypes& types);

}  // namespace cubicheck::smt::code::reader
