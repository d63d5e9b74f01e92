#pragma once

#include <llvm/IR/DebugInfoMetadata.h>

#include <optional>

#include "smt/code/reader/symbols.hpp"

namespace cubicheck::smt::code::reader {

// The user's own names for the fields of structures. No proof rests on them.
class DebugTypes {
 public:
  // The index of the record that a variable of this type points to, if it points to one.
  [[nodiscard]] std::optional<std::size_t> record_behind(const llvm::DIType* type);
  [[nodiscard]] Array take() { return std::move(records_); }

 private:
  Array records_;
  std::map<const llvm::DIType*, std::size_t> indices_;
};

}  // namespace cubicheck::smt::code::reader
