#pragma once

#include <llvm/IR/Metadata.h>

#include "smt/code/reader/symbols.hpp"

namespace cubicheck::smt::code::reader {

// The classes into which metadata sorts accesses: by their types in the source, and by the scopes
// of `restrict` that inlining has left. An optimizer takes some pairs of classes never to meet.
class AliasClasses {
 public:
  [[nodiscard]] std::int64_t number_of(const llvm::AAMDNodes& claims);
  // Those pairs, as LLVM's own analyses have them.
  [[nodiscard]] Array kept_apart(const llvm::Module& module) const;

 private:
  std::vector<llvm::AAMDNodes> classes_;
};

}  // namespace cubicheck::smt::code::reader
