#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace cubicheck::smt::code::reader {

// The linker keeps one account of each symbol, but each file was compiled by its own. This names a
// symbol of which the two accounts differ, as a construct that is not modelled, or else is empty.
[[nodiscard]] std::string disagreement(const llvm::Module& one, const llvm::Module& other);

}  // namespace cubicheck::smt::code::reader
