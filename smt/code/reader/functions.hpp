#pragma once

#include "smt/code/reader/aliasing.hpp"
#include "smt/code/reader/debug_types.hpp"

namespace cubicheck::smt::code::reader {

// What the functions of a program share.
struct Tables {
  Symbols symbols;
  DebugTypes types;
  AliasClasses classes;
};

// A function in the plain form: each register holds one number or pointer, and the blocks are in
// an order in which only a loop goes back. It is lowered on the way.
[[nodiscard]] Object describe(llvm::Function& function, Tables& tables);

}  // namespace cubicheck::smt::code::reader
