#include "smt/code/reader/functions.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Path.h>

namespace cubicheck::smt::code::reader {
namespace {

using Operands = std::vector<Object>;

constexpr std::array library_folders{"library/core/", "library/alloc/", "library/std/",
                                     "include/c++/"};

// The blocks of a function, each after all that lead to it, and each loop's together.
class BlockOrder {
 public:
  explicit BlockOrder(llvm::Function& function) : loops_(llvm::DominatorTree{function}) {
    llvm::append_range(forward_, llvm::ReversePostOrderTraversal<llvm::Function*>{&function});
    add(nullptr);
  }

  [[nodiscard]] const std::vector<const llvm::BasicBlock*>& blocks() const { return blocks_; }
  [[nodiscard]] bool reaches(const llvm::BasicBlock* block) const { return at_.contains(block); }
  [[nodiscard]] std::size_t index(const llvm::BasicBlock* block) const { return at_.at(block); }

  [[nodiscard]] std::size_t target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const {
    if (index(to) <= index(from) && index(from) >= loop_end(to)) {
      throw Unsupported{"a jump into a loop"};
    }
    return index(to);
  }

  // The block after the loop that starts here, or 0.
  [[nodiscard]] std::size_t loop_end(const llvm::BasicBlock* block) const {
    return loops_.isLoopHeader(block) ? index(block) + loops_.getLoopFor(block)->getNumBlocks() : 0;
  }

 private:
  void add(const llvm::Loop* loop) {
    for (const llvm::BasicBlock* block : forward_) {
      if (reaches(block) || (loop != nullptr && !loop->contains(block))) {
        continue;
      }
      if (const llvm::Loop* inner = loops_.getLoopFor(block); inner != loop) {
        add(inner);
      } else {
        at_[block] = blocks_.size();
        blocks_.push_back(block);
      }
    }
  }

  llvm::LoopInfo loops_;
  std::vector<const llvm::BasicBlock*> forward_;
  std::vector<const llvm::BasicBlock*> blocks_;
  std::map<const llvm::BasicBlock*, std::size_t> at_;
};

class Translation {
 public:
  Translation(const llvm::Function& function, Symbols& symbols, DebugTypes& types)
      : function_(function),
        layout_(function.getParent()->getDataLayout()),
        symbols_(symbols),
        types_(types),
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): LLVM's analyses only read it
        order_(const_cast<llvm::Function&>(function)) {}

  void fill(Object& described) {
    Operands parameters;
    for (const llvm::Argument& argument : function_.args()) {
      llvm::append_range(parameters, operands(&argument));
    }
    Array blocks;
    for (const llvm::BasicBlock* block : order_.blocks()) {
      blocks.push_back(translate(*block));
    }
    described["parameters"] = array_of(parameters);
    described["blocks"] = std::move(blocks);
    described["registers"] = registers_;
  }

 private:
  static Array array_of(const Operands& operands) {
    Array array;
    for (Object operand : operands) {
      array.push_back(std::move(operand));
    }
    return array;
  }

  static Object number(std::int64_t value) {
    return Object{{"kind", "integer"}, {"bits", 64}, {"value", value}};
  }

  Object new_register(const llvm::Type* type) {
    Object operand = typed(type);
    operand["register"] = registers_++;
    return operand;
  }

  // Where, among the leaves of an aggregate, the member at `indices` starts.
  std::ptrdiff_t first_leaf(llvm::Type* type, llvm::ArrayRef<unsigned> indices) const {
    std::ptrdiff_t first = 0;
    for (const unsigned index : indices) {
      for (unsigned i = 0; i < index; ++i) {
        first += std::ssize(leaves_of(llvm::ExtractValueInst::getIndexedType(type, i), layout_));
      }
      type = llvm::ExtractValueInst::getIndexedType(type, index);
    }
    return first;
  }

  // One for each leaf. Taking an aggregate apart, or putting one together, only picks among them.
  Operands operands(const llvm::Value* value) {
    if (const auto known = operands_.find(value); known != operands_.end()) {
      return known->second;
    }
    const std::vector<Leaf> leaves = leaves_of(value->getType(), layout_);
    Operands all;
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      all = symbols_.operands_of(*constant);
    } else if (const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(value)) {
      all = operands(insert->getAggregateOperand());
      llvm::copy(operands(insert->getInsertedValueOperand()),
                 all.begin() + first_leaf(insert->getType(), insert->getIndices()));
    } else if (const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(value)) {
      const llvm::Value* whole = extract->getAggregateOperand();
      const Operands members = operands(whole);
      const auto first = members.begin() + first_leaf(whole->getType(), extract->getIndices());
      all.assign(first, first + std::ssize(leaves));
    } else {
      for (const Leaf& leaf : leaves) {
        all.push_back(new_register(leaf.type));
      }
    }
    return operands_[value] = all;
  }

  Object operand(const llvm::Value* value) { return operands(value).at(0); }

  // The user's own line, rather than that of a library function that was inlined there.
  static std::string place_of(const llvm::Instruction& instruction) {
    const llvm::DILocation* at = instruction.getDebugLoc().get();
    for (; at != nullptr; at = at->getInlinedAt()) {
      const llvm::StringRef file = at->getFilename();
      const auto is_in = [&](const char* folder) { return file.contains(folder); };
      if (at->getLine() > 0 && llvm::none_of(library_folders, is_in)) {
        return as_text(llvm::sys::path::filename(file)) + ':' + std::to_string(at->getLine());
      }
    }
    return {};
  }

  void emit(llvm::StringRef op, const Operands& results, const Operands& arguments,
            std::int64_t detail = 0, const std::string& text = {}) {
    instructions_.push_back(Object{{"op", op.str()},
                                   {"results", array_of(results)},
                                   {"arguments", array_of(arguments)},
                                   {"detail", detail},
                                   {"text", text},
                                   {"place", place_}});
  }

  Object translate(const llvm::BasicBlock& block) {
    Operands phis;
    edges_ = {};
    for (const llvm::Instruction& instruction : block) {
      place_ = place_of(instruction);
      try {
        name_records(instruction);
        llvm::isa<llvm::PHINode>(instruction) ? llvm::append_range(phis, operands(&instruction))
                                              : translate(instruction);
      } catch (const Unsupported& unsupported) {
        emit("unsupported", {}, {}, 0, unsupported.construct);
        edges_ = {};
        break;
      }
    }
    return Object{{"phis", array_of(phis)},
                  {"instructions", std::exchange(instructions_, {})},
                  {"edges", std::move(edges_)},
                  {"loop_end", order_.loop_end(&block)}};
  }

  void name_records(const llvm::Instruction& instruction) {
    for (const llvm::DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
      const llvm::Value* value =
          record.isDbgValue() && !record.hasArgList() ? record.getValue() : nullptr;
      if (operands_.contains(value) && value->getType()->isPointerTy() &&
          record.getExpression()->getNumElements() == 0) {
        if (const auto index = types_.record_behind(record.getVariable()->getType())) {
          emit("name", {}, {operand(value)}, static_cast<std::int64_t>(*index));
        }
      }
    }
  }

  void translate(const llvm::Instruction& instruction) {
    using llvm::dyn_cast;
    if (llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getFastMathFlags().any() &&
        !llvm::isa<llvm::IntrinsicInst>(instruction)) {
      throw Unsupported{"arithmetic under -ffast-math"};
    }
    if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
      access(load->getPointerOperand(), load, false);
    } else if (const auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
      access(store->getPointerOperand(), store->getValueOperand(), true);
    } else if (const auto* address = dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      translate_address(*address);
    } else if (const auto* call = dyn_cast<llvm::CallInst>(&instruction)) {
      translate_call(*call);
    } else if (const auto* branch = dyn_cast<llvm::BranchInst>(&instruction)) {
      translate_branch(*branch);
    } else if (const auto* local = dyn_cast<llvm::AllocaInst>(&instruction)) {
      const std::optional<llvm::TypeSize> size = local->getAllocationSize(layout_);
      if (!size) {
        throw Unsupported{"an array of variable length"};
      }
      emit("alloca", operands(local), {}, static_cast<std::int64_t>(size->getFixedValue()));
    } else if (!llvm::isa<llvm::InsertValueInst, llvm::ExtractValueInst>(instruction)) {
      translate_as_it_is(instruction);
    }
  }

  // The program refuses an operation that it does not know, by this name.
  void translate_as_it_is(const llvm::Instruction& instruction) {
    if (instruction.isTerminator() && instruction.getNumSuccessors() > 0) {
      throw Unsupported{"a computed jump"};
    }
    Operands arguments;
    for (const llvm::Value* value : instruction.operand_values()) {
      llvm::append_range(arguments, operands(value));
    }
    const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
    emit(instruction.getOpcodeName(), operands(&instruction), arguments,
         comparison != nullptr ? comparison->getPredicate() : 0);
  }

  void access(const llvm::Value* pointer, const llvm::Value* value, bool is_store) {
    const Operands parts = operands(value);
    for (std::size_t i = 0; const Leaf& leaf : leaves_of(value->getType(), layout_)) {
      const auto offset = static_cast<std::int64_t>(leaf.offset);
      is_store ? emit("store", {}, {operand(pointer), parts[i]}, offset)
               : emit("load", {parts[i]}, {operand(pointer)}, offset);
      ++i;
    }
  }

  // The base, and then pairs of an index and its scale.
  void translate_address(const llvm::GetElementPtrInst& address) {
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> scales;
    llvm::APInt offset{64, 0};
    Operands arguments{operand(address.getPointerOperand())};
    if (!address.collectOffset(layout_, 64, scales, offset)) {
      throw Unsupported{"a scalable vector"};
    }
    for (const auto& [index, scale] : scales) {
      arguments.insert(arguments.end(), {operand(index), number(scale.getSExtValue())});
    }
    emit("address", operands(&address), arguments, offset.getSExtValue());
  }

  void translate_branch(const llvm::BranchInst& branch) {
    const llvm::BasicBlock* from = branch.getParent();
    for (unsigned i = 0; i < branch.getNumSuccessors(); ++i) {
      const llvm::BasicBlock* to = branch.getSuccessor(i);
      Operands values;
      for (const llvm::PHINode& phi : to->phis()) {
        llvm::append_range(values, operands(phi.getIncomingValueForBlock(from)));
      }
      edges_.push_back(Object{{"to", order_.target(from, to)}, {"values", array_of(values)}});
    }
    emit("br", {}, branch.isConditional() ? operands(branch.getCondition()) : Operands{});
  }

  void translate_call(const llvm::CallInst& call) {
    if (call.isInlineAsm()) {
      throw Unsupported{"inline assembly"};
    }
    if (call.isLifetimeStartOrEnd() ||
        llvm::isa<llvm::AssumeInst, llvm::NoAliasScopeDeclInst>(call)) {
      return;
    }
    if (call.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
      return translate_multiply_add(call);
    }
    Operands arguments{operand(call.getCalledOperand())};
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      llvm::append_range(arguments, operands(call.getArgOperand(i)));
      if (llvm::Type* type = call.getParamByValType(i)) {
        const Object copy = new_register(call.getArgOperand(i)->getType());
        const auto size = static_cast<std::int64_t>(layout_.getTypeAllocSize(type).getFixedValue());
        emit("alloca", {copy}, {}, size);
        emit("copy", {}, {copy, arguments.back(), number(size)});
        arguments.back() = copy;
      }
    }
    emit("call", operands(&call), arguments);
  }

  // Whether it rounds once or twice is up to the processor that the library was built for.
  void translate_multiply_add(const llvm::CallInst& call) {
    if (!function_.getParent()->getTargetTriple().isX86() ||
        function_.getFnAttribute("target-features").getValueAsString().contains("+fma")) {
      throw Unsupported{"a fused multiply-add, which -ffp-contract=off avoids"};
    }
    const Object product = new_register(call.getType());
    emit("fmul", {product}, {operand(call.getArgOperand(0)), operand(call.getArgOperand(1))});
    emit("fadd", operands(&call), {product, operand(call.getArgOperand(2))});
  }

  const llvm::Function& function_;
  const llvm::DataLayout& layout_;
  Symbols& symbols_;
  DebugTypes& types_;
  BlockOrder order_;
  std::map<const llvm::Value*, Operands> operands_;
  std::int64_t registers_ = 0;
  // Of the block and the instruction at hand.
  Array instructions_;
  Array edges_;
  std::string place_;
};

// An intrinsic without its types, and Rust's and C++'s names as their sources have them.
std::string name_of(const llvm::Function& function) {
  const llvm::Intrinsic::ID intrinsic = function.getIntrinsicID();
  return as_text(intrinsic != llvm::Intrinsic::not_intrinsic
                     ? llvm::Intrinsic::getBaseName(intrinsic).str()
                     : llvm::demangle(function.getName().str()));
}

}  // namespace

Object describe(const llvm::Function& function, Symbols& symbols, DebugTypes& types) {
  Object described{{"name", name_of(function)}, {"never_returns", function.doesNotReturn()}};
  try {
    if (!function.isDeclaration()) {
      Translation{function, symbols, types}.fill(described);
    }
  } catch (const Unsupported& unsupported) {
    described["name"] = name_of(function) + ", which takes " + unsupported.construct;
  }
  return described;
}

}  // namespace cubicheck::smt::code::reader
