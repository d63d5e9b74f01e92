#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

#include "smt/code/reader/symbols.hpp"

// What attributes promise to the optimizer, as smt/code/machine/program.hpp has it.
namespace cubicheck::smt::code::reader {

// A `Promise` about one parameter or result. Nothing if they promise nothing of its value.
[[nodiscard]] std::optional<Object> promise_of(llvm::AttributeSet attributes,
                                               const llvm::DataLayout& layout);

// The `Contract` of a function's definition, or of one call.
[[nodiscard]] Object contract_of(const llvm::Function& function);
[[nodiscard]] Object contract_of(const llvm::CallInst& call);

}  // namespace cubicheck::smt::code::reader
