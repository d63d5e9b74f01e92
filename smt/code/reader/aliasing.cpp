#include "smt/code/reader/aliasing.hpp"

#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Constants.h>

namespace cubicheck::smt::code::reader {

std::int64_t AliasClasses::number_of(const llvm::AAMDNodes& claims) {
  if (!llvm::is_contained(classes_, claims)) {
    classes_.push_back(claims);
  }
  return llvm::find(classes_, claims) - classes_.begin();
}

Array AliasClasses::kept_apart(const llvm::Module& module) const {
  const llvm::TargetLibraryInfoImpl functions{module.getTargetTriple()};
  const llvm::TargetLibraryInfo library{functions};
  llvm::TypeBasedAAResult by_type{false};
  llvm::ScopedNoAliasAAResult by_scope;
  llvm::AAResults analyses{library};
  analyses.addAAResult(by_type);
  analyses.addAAResult(by_scope);
  // Neither looks at the pointer.
  const auto* pointer = llvm::PoisonValue::get(llvm::PointerType::get(module.getContext(), 0));
  const auto place = [&](std::size_t i) {
    return llvm::MemoryLocation::getBeforeOrAfter(pointer, classes_[i]);
  };
  Array pairs;
  for (std::size_t a = 0; a < classes_.size(); ++a) {
    for (std::size_t b = a; b < classes_.size(); ++b) {
      if (analyses.isNoAlias(place(a), place(b))) {
        pairs.push_back(Array{a, b});
      }
    }
  }
  return pairs;
}

}  // namespace cubicheck::smt::code::reader
